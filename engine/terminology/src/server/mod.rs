//! Questions for a terminology server: sent in batches, and never twice.

mod cache;
mod question;
mod requests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use serde_json::Value;

use self::cache::Cache;
pub(crate) use self::question::{Question, Reply, Topic, implicit_value_set};
use self::requests::Sender;
pub use self::requests::{Response, Server};

const QUESTIONS_IN_A_BATCH: usize = 100;

/// How long a server that could not be asked is left alone.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5 * 60);

/// One server's answers and outages, which any number of validators can share.
pub struct Client {
    cache: Option<Cache>,
    replies: RwLock<FxHashMap<Question, (Reply, Instant)>>,
    /// Locked while asking, so that threads with the same question, or the same dead server, wait for one.
    line: Mutex<Line>,
    outage: Arc<OnceLock<String>>,
}

struct Line {
    sender: Sender,
    last_failure: Option<(String, Instant)>,
}

impl Client {
    /// `cache` is a folder for this one server's answers.
    pub fn new(server: Arc<dyn Server>, cache: Option<PathBuf>) -> Client {
        Client {
            cache: cache.map(Cache::new),
            replies: RwLock::default(),
            line: Mutex::new(Line { sender: Sender::new(server), last_failure: None }),
            outage: Arc::default(),
        }
    }

    /// Why the server first could not be asked, once that has happened.
    pub fn outage(&self) -> Arc<OnceLock<String>> {
        Arc::clone(&self.outage)
    }

    pub(crate) fn reply_to(&self, question: &Question) -> Option<Reply> {
        let replies = self.replies.read().unwrap_or_else(PoisonError::into_inner);
        let (reply, when) = replies.get(question)?;
        (when.elapsed() < reply.lifetime()).then(|| reply.clone())
    }

    /// Afterwards each question has a reply, if only that it could not be asked.
    pub(crate) fn ask(&self, questions: BTreeSet<Question>) {
        let mut line = self.line.lock().unwrap_or_else(PoisonError::into_inner);
        let mut unanswered = Vec::new();
        for question in questions.into_iter().filter(|question| self.reply_to(question).is_none()) {
            match self.cache.as_ref().and_then(|cache| cache.read(&question)) {
                Some(reply) => self.remember(question, reply),
                None => unanswered.push(question),
            }
        }
        for batch in unanswered.chunks(QUESTIONS_IN_A_BATCH) {
            let responses = line.send(batch).inspect_err(|cause| _ = self.outage.set(cause.clone()));
            for question in batch {
                let reply = match &responses {
                    Ok(responses) => {
                        question.read_reply(|request| responses.get(request).unwrap_or(&Value::Null))
                    }
                    Err(cause) => Reply::Failed(format!("could not be asked: {cause}")),
                };
                if let Some(cache) = self.cache.as_ref().filter(|_| !matches!(reply, Reply::Failed(_))) {
                    cache.write(question, &reply);
                }
                self.remember(question.clone(), reply);
            }
        }
    }

    fn remember(&self, question: Question, reply: Reply) {
        self.replies
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(question, (reply, Instant::now()));
    }
}

impl Line {
    /// The entry that answers each request.
    fn send(&mut self, questions: &[Question]) -> Result<BTreeMap<String, Value>, String> {
        if let Some((cause, _)) = self.last_failure.as_ref().filter(|it| it.1.elapsed() < PAUSE_AFTER_FAILURE)
        {
            return Err(cause.clone());
        }
        let requests: BTreeSet<String> = questions.iter().flat_map(Question::requests).collect();
        let entries = self.sender.send(&requests);
        self.last_failure = entries.as_ref().err().map(|cause| (cause.clone(), Instant::now()));
        Ok(requests.into_iter().zip(entries?).collect())
    }
}
