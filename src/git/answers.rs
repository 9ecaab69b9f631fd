//! What git has said about objects during one call. An object never changes, so nothing about it is asked twice.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::Git;
use crate::failure::Result;

#[derive(Clone, Debug, Default)]
pub struct Answers(Arc<Mutex<HashMap<String, Box<dyn Any + Send>>>>);

impl Git<'_> {
    /// `question` holds the full hash of all that the answer depends on. A failure is not remembered.
    pub fn once<T: Clone + Send + 'static>(&self, question: String, ask: impl FnOnce() -> Result<T>) -> Result<T> {
        let answers = || self.repo.answers.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(answer) = answers().get(&question).and_then(|answer| answer.downcast_ref::<T>()) {
            return Ok(answer.clone());
        }
        let answer = ask()?;
        answers().insert(question, Box::new(answer.clone()));
        Ok(answer)
    }
}
