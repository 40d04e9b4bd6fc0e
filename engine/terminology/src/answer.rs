//! Three-valued logic.

use assay_definitions::Unavailable;

pub type Answer = Result<bool, Doubt>;

/// Why a question has no answer.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, thiserror::Error)]
pub enum Doubt {
    /// It depends on something that is not at hand.
    #[error("{0}")]
    Unknown(String),
    /// A definition is at fault, so nobody could answer.
    #[error("{0}")]
    Broken(String),
}

impl From<&Unavailable> for Doubt {
    fn from(cause: &Unavailable) -> Doubt {
        match cause {
            Unavailable::Broken { .. } => Doubt::Broken(cause.to_string()),
            _ => Doubt::Unknown(cause.to_string()),
        }
    }
}

/// One yes settles it, whatever else is in doubt.
pub fn any(answers: impl IntoIterator<Item = Answer>) -> Answer {
    settled_by(true, answers)
}

/// One no settles it, whatever else is in doubt.
pub(crate) fn all(answers: impl IntoIterator<Item = Answer>) -> Answer {
    settled_by(false, answers)
}

/// Asks the second question only if the first answer leaves room for it.
pub(crate) fn and(first: Answer, second: impl FnOnce() -> Answer) -> Answer {
    all(std::iter::once(first).chain(std::iter::once_with(second)))
}

pub(crate) fn not(answer: Answer) -> Answer {
    answer.map(|yes| !yes)
}

fn settled_by(decisive: bool, answers: impl IntoIterator<Item = Answer>) -> Answer {
    let mut outcome = Ok(!decisive);
    for answer in answers {
        match (&answer, &outcome) {
            (Ok(found), _) if *found == decisive => return answer,
            (Err(_), Ok(_)) | (Err(Doubt::Broken(_)), Err(Doubt::Unknown(_))) => outcome = answer,
            _ => {}
        }
    }
    outcome
}
