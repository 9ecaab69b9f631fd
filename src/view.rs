//! A report for people, as rows that a terminal can colour and wrap without reading their words.

use strum::IntoStaticStr;

use crate::text::printable;

/// The width of the column of labels.
const LABEL_WIDTH: usize = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Tone {
    #[default]
    Text,
    Accent,
    Success,
    Warning,
    Error,
    Muted,
    /// Lines of a diff.
    Added,
    Removed,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Row {
    /// Indentation, with any mark or label. A wrapped row hangs from its end.
    pub lead: String,
    /// One printable line.
    pub text: String,
    pub tone: Tone,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Open,
    Done,
    GivenUp,
    Attention,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct View {
    pub rows: Vec<Row>,
}

impl View {
    /// Adds a row for each line of `text`. The later ones stand under the first.
    pub fn push(&mut self, lead: String, text: &str, tone: Tone) {
        let hanging = " ".repeat(lead.chars().count());
        let leads = std::iter::once(lead).chain(std::iter::repeat(hanging));
        for (lead, line) in leads.zip(printable(text).split('\n')) {
            self.rows.push(Row { lead, text: line.to_owned(), tone });
        }
    }

    pub fn line(&mut self, indent: usize, text: &str) {
        self.push(" ".repeat(indent), text, Tone::Text);
    }

    pub fn blank(&mut self) {
        self.rows.push(Row::default());
    }

    pub fn marked(&mut self, indent: usize, mark: Mark, text: &str) {
        let (sign, tone) = match mark {
            Mark::Open => ('●', Tone::Accent),
            Mark::Done => ('✓', Tone::Success),
            Mark::GivenUp => ('✗', Tone::Muted),
            Mark::Attention => ('!', Tone::Warning),
        };
        self.push(format!("{}{sign} ", " ".repeat(indent)), text, tone);
    }

    /// A warning gets a mark, and mere news does not.
    pub fn remark(&mut self, is_news: bool, text: &str) {
        if is_news { self.line(0, text) } else { self.marked(0, Mark::Attention, text) }
    }

    pub fn labelled(&mut self, label: &str, text: &str) {
        self.push(format!("{label:<LABEL_WIDTH$} "), text, Tone::Text);
    }

    /// For where there is no terminal.
    pub fn to_text(&self) -> String {
        self.rows.iter().map(|row| format!("{}{}", row.lead, row.text)).collect::<Vec<_>>().join("\n")
    }
}

pub struct Dialog {
    pub title: String,
    pub facts: String,
}

pub fn plain(text: &str) -> View {
    let mut view = View::default();
    view.line(0, text);
    view
}
