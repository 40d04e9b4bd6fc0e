//! What can go wrong while compiling or evaluating.

/// An expression that is not well formed, or calls a function wrongly.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message} (at offset {offset})")]
pub struct CompileError {
    pub message: String,
    /// Bytes from the start of the expression.
    pub offset: usize,
}

impl CompileError {
    pub(crate) fn new(message: impl Into<String>, offset: usize) -> Self {
        Self { message: message.into(), offset }
    }
}

/// An expression that has no value on the data it was given.
// Boxed, since every step of an evaluation returns a result that has room for one.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.message)]
pub struct EvalError(Box<Fault>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Fault {
    message: String,
    offset: Option<usize>,
}

impl EvalError {
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where the operator or function that failed begins, in bytes from the start of the expression.
    pub fn offset(&self) -> usize {
        self.0.offset.unwrap_or(0)
    }

    /// Records the position, unless a step nested deeper already has.
    pub(crate) fn at(mut self, offset: usize) -> Self {
        self.0.offset.get_or_insert(offset);
        self
    }
}

impl From<String> for EvalError {
    #[cold]
    fn from(message: String) -> Self {
        Self(Box::new(Fault { message, offset: None }))
    }
}

pub(crate) type Outcome<T> = Result<T, EvalError>;

/// Ends the evaluation with a formatted message.
macro_rules! fail {
    ($($message:tt)*) => {
        return Err($crate::error::EvalError::from(format!($($message)*)))
    };
}
pub(crate) use fail;
