//! The resumable uploads that the server remembers. They end with the process.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use futures::future::BoxFuture;
use loadbay_warehouse::Upload;
use serde_json::Value;
use uuid::Uuid;

use crate::error::{ApiError, ApiResult};

/// Each unfinished one keeps a file open.
const MAX_SESSIONS: usize = 200;
const MAX_IDLE: Duration = Duration::from_secs(60 * 60);

pub(super) type Finish = Box<dyn FnOnce(Upload) -> BoxFuture<'static, ApiResult<Value>> + Send>;

pub(super) struct Unfinished {
    pub(super) upload: Upload,
    pub(super) total: Option<u64>,
    pub(super) finish: Finish,
}

pub(super) enum Stage {
    Unfinished(Box<Unfinished>),
    /// The last answer, for a client that missed it.
    Finished(ApiResult<Value>),
}

pub(super) struct Session {
    pub(super) stage: Stage,
    pub(super) last_used: Instant,
}

/// A request holds the lock for as long as it runs.
type Shared = Arc<tokio::sync::Mutex<Session>>;

#[derive(Default)]
pub(crate) struct Sessions(Mutex<HashMap<String, Shared>>);

impl Sessions {
    /// Returns the new session's id, which is all that a client needs to use it. To make room, a
    /// finished session goes, or else the one that has been idle for longest.
    pub(super) fn insert(&self, unfinished: Unfinished) -> ApiResult<String> {
        let mut sessions = self.lock();
        if sessions.len() >= MAX_SESSIONS {
            let idle = sessions.iter().filter_map(|(id, session)| {
                let session = session.try_lock().ok()?;
                Some((matches!(session.stage, Stage::Unfinished(_)), session.last_used, id))
            });
            let (_, _, id) = idle.min().ok_or_else(|| {
                let message = format!("Exceeded rate limits: {MAX_SESSIONS} uploads are running");
                ApiError::new(StatusCode::TOO_MANY_REQUESTS, "rateLimitExceeded", message)
            })?;
            let id = id.clone();
            let displaced = sessions.remove(&id);
            // Removing its file may take long.
            tokio::task::spawn_blocking(|| drop(displaced));
        }
        let id = Uuid::new_v4().simple().to_string();
        let stage = Stage::Unfinished(Box::new(unfinished));
        sessions.insert(id.clone(), Arc::new(Session { stage, last_used: Instant::now() }.into()));
        Ok(id)
    }

    pub(super) fn get(&self, id: &str) -> Option<Shared> {
        self.lock().get(id).cloned()
    }

    pub(super) fn remove(&self, id: &str) -> Option<Shared> {
        self.lock().remove(id)
    }

    /// Ends the sessions that have been idle for too long, and waits until their files are gone.
    pub(crate) fn expire(&self, now: Instant) {
        let is_stale = |_: &String, session: &mut Shared| {
            session.try_lock().is_ok_and(|session| now.duration_since(session.last_used) > MAX_IDLE)
        };
        let stale: Vec<_> = self.lock().extract_if(is_stale).collect();
        drop(stale);
    }

    /// Ends every session, and waits until their files are gone.
    pub(crate) fn clear(&self) {
        self.lock().clear();
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, Shared>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use loadbay_warehouse::Warehouse;

    use super::*;

    #[test]
    fn an_abandoned_session_expires_with_its_file() {
        let folder = tempfile::tempdir().unwrap();
        let upload = Warehouse::open(folder.path()).unwrap().start_upload().unwrap();
        let (path, sessions) = (upload.path(), Sessions::default());
        let finish: Finish = Box::new(|_| unreachable!());
        let id = sessions.insert(Unfinished { upload, total: None, finish }).unwrap();

        sessions.expire(Instant::now() + MAX_IDLE / 2);
        assert!(sessions.get(&id).is_some() && path.exists());
        sessions.expire(Instant::now() + MAX_IDLE * 2);
        assert!(sessions.get(&id).is_none() && !path.exists());
    }
}
