//! Which part of a dossier a reviewer asks for.

use serde::Deserialize;

use crate::failure::Result;
use crate::input::{self, Object, Whole};

/// What a reviewer asks of `status`. Other keys are ignored, as for any read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PageRequest {
    /// From 1.
    pub page: usize,
    pub is_whole: bool,
}

#[derive(Deserialize)]
struct PageInput {
    page: Option<Whole<usize, 1>>,
    #[serde(default)]
    whole: bool,
}

impl PageRequest {
    pub fn parse(input: &Object, is_paged: bool) -> Result<Self> {
        let (_, without_page) = input::partition(input, &["page"]);
        let PageInput { page, whole } = input::read(if is_paged { input } else { &without_page })?;
        Ok(Self { page: page.map_or(1, |page| page.0), is_whole: whole })
    }
}
