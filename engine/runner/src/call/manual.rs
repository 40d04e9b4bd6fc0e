//! What a person does or judges: a `manual` operation, a checklist, a manual assert.

use assay_record::{Message, Verdict};
use assay_script::{ChecklistItem, ManualVerdict, Planned, Syntax, display_path};

use super::{Asked, Yield, header};
use crate::evaluate::Evaluation;
use crate::outcome::Outcome;
use crate::task::Doing;
use crate::value::Scope;

const VERDICT: &str = "Verdict";
const NOBODY: &str = "nobody was there to give a verdict";

pub trait Person: Sync {
    /// Nothing, if they have gone.
    fn ask(&self, question: &Question<'_>) -> Option<Answer>;
}

pub struct Question<'q> {
    /// The file and line that ask it.
    pub place: &'q str,
    pub text: &'q str,
    /// A file or an address that helps to answer it.
    pub document: Option<&'q str>,
}

pub struct Answer {
    pub verdict: ManualVerdict,
    pub comment: String,
}

impl Evaluation<'_, '_> {
    pub fn have_done(&self, item: &ChecklistItem, doing: Doing<'_>) -> Yield {
        let (text, document) = self.worded(item, doing.planned)?;
        let address = document.as_deref().unwrap_or("a person");
        let asked = Asked { kind: "MANUAL", address, text: text.as_bytes(), step: self.step };
        let (id, answer) = self.answered(asked, || {
            let answer = self.ask(doing.planned, &text, document.as_deref());
            let headers = answer.iter().map(|it| (VERDICT.to_owned(), it.verdict.to_string())).collect();
            Ok(Message { headers, body: answer.map(|it| it.comment.into_bytes()).unwrap_or_default() })
        })?;
        let comment = String::from_utf8_lossy(&answer.body).into_owned();
        let verdict = ManualVerdict::NAMES.iter().find(|(name, _)| *name == header(&answer, VERDICT));
        let outcome = self.judged_by(verdict.map(|&(_, verdict)| Answer { verdict, comment }));
        Ok((outcome, self.output(id, &[answer.body.into()])?))
    }

    pub fn checklist_item(&self, item: &ChecklistItem, planned: &Planned) -> Result<Outcome, Outcome> {
        let (text, document) = self.worded(item, planned)?;
        let outcome = self.judged_by(self.ask(planned, &text, document.as_deref()));
        Ok(outcome.within(text + &document.map(|it| format!(" (see {it})")).unwrap_or_default()))
    }

    pub fn manual_assert(&self, planned: &Planned, unattended: ManualVerdict) -> Outcome {
        let text = planned.action.description.as_deref().or(planned.action.label.as_deref());
        match self.ask(planned, &self.describe(text.unwrap_or("a manual check")), None) {
            None => {
                self.with_verdict(unattended, format!("{NOBODY}, and the script's default is `{unattended}`"))
            }
            answer => self.judged_by(answer),
        }
    }

    fn worded(&self, item: &ChecklistItem, planned: &Planned) -> Result<(String, Option<String>), Outcome> {
        let render = |template| self.render(template, Syntax::Plain, Scope::of(planned));
        let located = |name: String| match self.plan.suite.path_of(&name, &planned.action.at) {
            _ if name.contains("://") => Ok(name),
            Some(file) => Ok(display_path(&file)),
            None => Err(Outcome::error(format!("there is no document `{name}` beside the script"))),
        };
        let document = item.document.as_ref().map(|name| render(name).and_then(located)).transpose()?;
        Ok((render(&item.check)?.trim().to_owned(), document))
    }

    fn ask(&self, planned: &Planned, text: &str, document: Option<&str>) -> Option<Answer> {
        let (place, text) = (planned.action.at.to_string(), self.run.recorder.mask(text));
        self.run.person.filter(|_| !self.stopped.get())?.ask(&Question {
            place: &place,
            text: &text,
            document,
        })
    }

    fn judged_by(&self, answer: Option<Answer>) -> Outcome {
        let Some(Answer { verdict, comment }) = answer else {
            return Outcome::skip(NOBODY).cause(NOBODY).hint("run it in a terminal, where it asks");
        };
        let separator = if comment.is_empty() { "" } else { ": " };
        self.with_verdict(verdict, format!("a person's verdict is `{verdict}`{separator}{comment}"))
    }

    fn with_verdict(&self, verdict: ManualVerdict, message: String) -> Outcome {
        self.stopped.set(self.stopped.get() || verdict == ManualVerdict::Stop);
        let verdict = match verdict {
            ManualVerdict::Pass => Verdict::Pass,
            ManualVerdict::Fail => Verdict::Fail,
            ManualVerdict::Skip | ManualVerdict::Stop => Verdict::Skip,
        };
        Outcome::new(verdict, message)
    }
}
