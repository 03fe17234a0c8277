//! A cache in an S3-compatible bucket. The server goes on without it: recent files stay in memory, writes happen
//! behind its back, and after a failure the bucket is not read for a while.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use lanner_cache::{Store, Stored};
use lanner_wire::plumbing::{lock, root_cause, runtime, say};
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::Path;
use object_store::{ObjectStoreExt, RetryConfig};
use tokio::sync::Semaphore;
use tokio::time::timeout;

const READ_TIMEOUT: Duration = Duration::from_secs(3);
/// For what no client waits on.
const SLOW_TIMEOUT: Duration = Duration::from_secs(60);
const REST: Duration = Duration::from_secs(10);
const MAX_RECENT_BYTES: usize = 64 << 20;
/// A listing that never ends must not fill the server's memory. A page has up to 1,000 files.
const MAX_PAGES: usize = 1000;
const MAX_WRITES: u32 = 256;
const MAX_FLUSH: Duration = Duration::from_secs(5);

#[derive(Default)]
struct Recent {
    files: BTreeMap<String, Bytes>,
    order: VecDeque<(String, usize)>,
    bytes: usize,
}

impl Recent {
    fn add(&mut self, path: &str, file: Bytes) {
        self.order.push_back((path.into(), path.len() + file.len()));
        self.bytes += path.len() + file.len();
        self.files.insert(path.into(), file);
        while self.bytes > MAX_RECENT_BYTES
            && let Some((oldest, size)) = self.order.pop_front()
        {
            self.bytes -= size;
            self.files.remove(&oldest);
        }
    }
}

struct Link {
    objects: AmazonS3,
    failed_at: Mutex<Option<Instant>>,
}

impl Link {
    /// For what a client waits on. It fails at once while the bucket rests.
    async fn ask<T>(&self, patience: Duration, work: impl Future<Output = object_store::Result<T>>) -> io::Result<T> {
        if lock(&self.failed_at).is_some_and(|failure| failure.elapsed() < REST) {
            return Err(io::Error::other("the bucket is out of reach"));
        }
        self.attempt(patience, work).await
    }

    async fn attempt<T>(
        &self,
        patience: Duration,
        work: impl Future<Output = object_store::Result<T>>,
    ) -> io::Result<T> {
        let why = match timeout(patience, work).await {
            Ok(Ok(value)) => {
                lock(&self.failed_at).take().inspect(|_| say(format_args!("the bucket is back")));
                return Ok(value);
            }
            Ok(Err(object_store::Error::NotFound { .. })) => return Err(io::ErrorKind::NotFound.into()),
            Ok(Err(error)) => root_cause(&error).replace('\n', " "),
            Err(_) => "it does not answer".into(),
        };
        if lock(&self.failed_at).replace(Instant::now()).is_none() {
            say(format_args!("cannot use the bucket: {why}; going on without it"));
        }
        Err(io::Error::other(why))
    }
}

pub struct Bucket {
    link: Arc<Link>,
    prefix: Path,
    recent: Mutex<Recent>,
    writes: Arc<Semaphore>,
}

impl Bucket {
    /// `s3://BUCKET/PREFIX`. The `AWS_*` variables give the endpoint and the credentials.
    pub fn open(url: &str) -> Result<Bucket> {
        let place = url.strip_prefix("s3://").unwrap_or_default();
        let (name, prefix) = place.split_once('/').unwrap_or((place, ""));
        ensure!(!name.is_empty(), "the bucket {url} is not s3://BUCKET or s3://BUCKET/PREFIX");
        let _runtime = runtime().enter();
        let retry = RetryConfig { max_retries: 2, ..RetryConfig::default() };
        let builder = AmazonS3Builder::from_env().with_bucket_name(name).with_retry(retry);
        // Some stores lack the bulk call, and files are removed one at a time in any case.
        let objects = builder.with_disable_bulk_delete(true).build().with_context(|| format!("cannot open {url}"))?;
        Ok(Bucket {
            link: Arc::new(Link { objects, failed_at: Mutex::default() }),
            prefix: prefix.into(),
            recent: Mutex::default(),
            writes: Arc::new(Semaphore::new(MAX_WRITES as usize)),
        })
    }

    fn key(&self, path: &str) -> Path {
        self.prefix.parts().chain(Path::from(path).parts()).collect()
    }

    /// Lists all files below the folder. Each page has its own deadline, so a long listing is not taken for silence.
    fn below(&self, folder: &str, patience: Duration) -> io::Result<Vec<Stored>> {
        let key_prefix = format!("{}/", self.key(folder));
        let mut files = Vec::new();
        let mut page_token = None;
        for _ in 0..MAX_PAGES {
            let options = PaginatedListOptions { page_token, ..PaginatedListOptions::default() };
            let request = self.link.objects.list_paginated(Some(&key_prefix), options);
            let page = runtime().block_on(self.link.ask(patience, request))?;
            for object in page.result.objects {
                let Some(name) = object.location.as_ref().strip_prefix(&key_prefix) else { continue };
                let path = format!("{folder}/{name}");
                files.push(Stored { path, bytes: object.size, used: object.last_modified.into() });
            }
            // Some stores end a listing with an empty token.
            page_token = page.page_token.filter(|token| !token.is_empty());
            if page_token.is_none() {
                return Ok(files);
            }
        }
        Err(io::Error::other(format!("the bucket's listing has more than {MAX_PAGES} pages")))
    }

    /// None removes the file. What finds no room is dropped.
    fn change_later(&self, path: &str, file: Option<Bytes>) -> io::Result<()> {
        let link = self.link.clone();
        let path = self.key(path);
        let turn = self.writes.clone().try_acquire_owned().map_err(|_| io::Error::other("the bucket is too slow"))?;
        runtime().spawn(async move {
            let change = async {
                let Some(file) = file else { return link.objects.delete(&path).await };
                link.objects.put(&path, file.into()).await.map(drop)
            };
            drop((link.attempt(SLOW_TIMEOUT, change).await, turn));
        });
        Ok(())
    }
}

fn names_in<'a>(folder: &str, paths: impl Iterator<Item = &'a String>) -> Vec<String> {
    let prefix = format!("{folder}/");
    paths.filter_map(|path| path.strip_prefix(&prefix)).map(Into::into).collect()
}

impl Store for Bucket {
    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let stored = self.below(folder, READ_TIMEOUT)?;
        let mut names = names_in(folder, stored.iter().map(|file| &file.path));
        names.extend(self.list_in_memory(folder));
        Ok(names)
    }

    fn list_in_memory(&self, folder: &str) -> Vec<String> {
        names_in(folder, lock(&self.recent).files.keys())
    }

    fn walk(&self) -> io::Result<Vec<Stored>> {
        self.below(lanner_cache::TOP, SLOW_TIMEOUT)
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        if let Some(file) = lock(&self.recent).files.get(path) {
            return Ok(file.to_vec());
        }
        // Whoever can write the bucket must not be able to fill the server's memory.
        let get =
            async { self.link.objects.get_range(&self.key(path), 0..lanner_wire::MAX_MESSAGE_BYTES as u64).await };
        let file = runtime().block_on(self.link.ask(READ_TIMEOUT, get))?;
        lock(&self.recent).add(path, Bytes::copy_from_slice(&file));
        Ok(file.into())
    }

    fn write(&self, path: &str, bytes: Vec<u8>) -> io::Result<()> {
        let file = Bytes::from(bytes);
        lock(&self.recent).add(path, file.clone());
        self.change_later(path, Some(file))
    }

    fn remove(&self, path: &str) -> io::Result<()> {
        lock(&self.recent).files.remove(path);
        // A sweep removes more at once than there are turns.
        drop(runtime().block_on(async { timeout(READ_TIMEOUT, self.writes.acquire_many(MAX_WRITES / 2)).await }));
        self.change_later(path, None)
    }

    fn flush(&self) {
        drop(runtime().block_on(async { timeout(MAX_FLUSH, self.writes.acquire_many(MAX_WRITES)).await }));
    }
}
