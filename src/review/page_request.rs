//! Which part of a dossier a reviewer asks for.

use serde_json::Value;

use crate::failure::Result;
use crate::input::{self, Fields, Object};

/// What a reviewer asks of `status`. Other keys are ignored, as for any read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PageRequest {
    /// From 1.
    pub page: usize,
    pub is_whole: bool,
}

impl PageRequest {
    pub fn parse(input: &Object, is_paged: bool) -> Result<Self> {
        let mut fields = Fields::new(input);
        let number = |value: &Value| input::word(value).filter(|page| *page > 0);
        let page = if is_paged { fields.optional("page", "a page's number, from 1", number) } else { None };
        let is_whole = fields.optional("whole", "true or false", input::word);
        fields.rest();
        fields.finish().map(|()| Self { page: page.unwrap_or(1), is_whole: is_whole.unwrap_or(false) })
    }
}
