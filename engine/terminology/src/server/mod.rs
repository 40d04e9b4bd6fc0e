//! Questions for a terminology server: sent in batches, and never twice.

mod cache;
mod question;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use self::cache::Cache;
pub(crate) use self::question::{Question, Reply, Topic};

const QUESTIONS_IN_A_BATCH: usize = 100;

/// How long a server that could not be asked is left alone.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5 * 60);

pub trait Server: Send + Sync {
    /// POSTs a batch Bundle to the server's base, and returns the JSON of its answer.
    fn send_batch(&self, bundle_json: &str) -> Result<String, String>;
}

pub(crate) struct Client {
    server: Arc<dyn Server>,
    cache: Option<Cache>,
    replies: RwLock<FxHashMap<Question, (Reply, Instant)>>,
    /// Locked while asking, so that threads with the same question, or the same dead server, wait for one.
    last_failure: Mutex<Option<(String, Instant)>>,
}

impl Client {
    pub fn new(server: Arc<dyn Server>, cache: Option<PathBuf>) -> Client {
        Client {
            server,
            cache: cache.map(Cache::new),
            replies: RwLock::default(),
            last_failure: Mutex::default(),
        }
    }

    pub fn reply_to(&self, question: &Question) -> Option<Reply> {
        let replies = self.replies.read().unwrap_or_else(PoisonError::into_inner);
        let (reply, when) = replies.get(question)?;
        (when.elapsed() < reply.lifetime()).then(|| reply.clone())
    }

    /// Afterwards each question has a reply, if only that it could not be asked.
    pub fn ask(&self, questions: BTreeSet<Question>) {
        let mut last_failure = self.last_failure.lock().unwrap_or_else(PoisonError::into_inner);
        let mut unanswered = Vec::new();
        for question in questions.into_iter().filter(|question| self.reply_to(question).is_none()) {
            match self.cache.as_ref().and_then(|cache| cache.read(&question)) {
                Some(reply) => self.remember(question, reply),
                None => unanswered.push(question),
            }
        }
        for batch in unanswered.chunks(QUESTIONS_IN_A_BATCH) {
            let responses =
                match last_failure.as_ref().filter(|(_, when)| when.elapsed() < PAUSE_AFTER_FAILURE) {
                    Some((cause, _)) => Err(cause.clone()),
                    None => self
                        .send(batch)
                        .inspect_err(|cause| *last_failure = Some((cause.clone(), Instant::now()))),
                };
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

    /// The response's entry for each request. All are GETs, since HAPI would store what is POSTed.
    fn send(&self, questions: &[Question]) -> Result<BTreeMap<String, Value>, String> {
        let requests: BTreeSet<String> = questions.iter().flat_map(Question::requests).collect();
        let entries: Vec<Value> =
            requests.iter().map(|url| json!({"request": {"method": "GET", "url": url}})).collect();
        let bundle = json!({"resourceType": "Bundle", "type": "batch", "entry": entries});
        let text = self.server.send_batch(&bundle.to_string())?;
        let mut answer: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| format!("its answer is not JSON: {error}"))?;
        match answer.get_mut("entry").map(Value::take) {
            Some(Value::Array(entries)) if entries.len() == requests.len() => {
                Ok(requests.into_iter().zip(entries).collect())
            }
            _ => Err("its answer is not a Bundle with an entry for each request".to_owned()),
        }
    }
}
