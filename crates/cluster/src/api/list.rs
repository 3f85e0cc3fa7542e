//! Reads collections, one item at a time. A list is whole or it is an error.

use std::sync::Arc;

use argo_files::{ListSplitter, SplitError};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::client::with_query;
use super::retry::{Cause, Failure, Retries};
use super::transport::{Call, Deadline, JSON};
use super::{ApiError, Client, Shape, decode};

const PAGE_SIZE: &str = "500";
/// A list that keeps delivering may take this many request timeouts in all.
const TIMEOUTS_PER_LIST: u32 = 10;

/// What to list.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ListOptions {
    /// How much of each item.
    pub shape: Shape,
    /// As kubectl's `-l`.
    pub label_selector: Option<String>,
    /// As kubectl's `--field-selector`.
    pub field_selector: Option<String>,
    /// Answer from the API server's cache, which is several times faster but may be stale.
    /// Otherwise the list is consistent, and read in pages.
    pub cached: bool,
}

/// A list without its items.
#[derive(Deserialize)]
struct Envelope {
    /// Must be there, or any object would pass for an empty list. An empty metadata list has `null`.
    #[serde(rename = "items", deserialize_with = "Option::deserialize")]
    _items: Option<Vec<IgnoredAny>>,
    #[serde(default)]
    metadata: Paging,
}

#[derive(Default, Deserialize)]
struct Paging {
    #[serde(rename = "continue")]
    next_page: Option<String>,
    #[serde(rename = "resourceVersion")]
    version: Option<String>,
}

/// Where the items of a list go. Used as `dyn`, so that paging and retrying are compiled once, not once per item type.
trait Sink {
    fn accept(&mut self, json: &[u8]) -> Result<(), ApiError>;

    /// Forgets the items so far, so that the list can start again. Returns whether that was possible.
    fn rewind(&mut self) -> bool;
}

struct Collector<'a, T> {
    parse: &'a dyn Fn(&[u8]) -> Result<T, ApiError>,
    items: Vec<T>,
}

impl<T> Sink for Collector<'_, T> {
    fn accept(&mut self, json: &[u8]) -> Result<(), ApiError> {
        self.items.push((self.parse)(json)?);
        Ok(())
    }

    fn rewind(&mut self) -> bool {
        self.items.clear();
        true
    }
}

struct Visitor<'a, T> {
    path: &'a str,
    visit: &'a mut dyn FnMut(T),
    visited: bool,
}

impl<T: DeserializeOwned> Sink for Visitor<'_, T> {
    fn accept(&mut self, json: &[u8]) -> Result<(), ApiError> {
        self.visited = true;
        (self.visit)(decode::from_json(self.path, json)?);
        Ok(())
    }

    fn rewind(&mut self) -> bool {
        !self.visited
    }
}

impl Client {
    /// Every item of the collection at `path`. Items of built-in kinds carry no `apiVersion` or `kind`.
    ///
    /// If the body breaks off or the continue token expires, the list starts again.
    pub async fn list<T: DeserializeOwned>(&self, path: &str, options: &ListOptions) -> Result<Vec<T>, ApiError> {
        self.collect(path, options, &|json| decode::from_json(path, json)).await
    }

    /// As [`Self::list`], for a caller that parses each item's JSON itself. An item that it rejects spoils no other.
    pub async fn list_with<T, E>(
        &self,
        path: &str,
        options: &ListOptions,
        parse: &dyn Fn(&str) -> Result<T, E>,
    ) -> Result<Vec<Result<T, E>>, ApiError> {
        let parse = |json: &[u8]| match parse(decode::text(path, json)?) {
            Ok(item) => Ok(Ok(item)),
            // What is not even JSON is a fault of the reply, not of one object.
            Err(rejection) => decode::from_json(path, json).map(|IgnoredAny| Err(rejection)),
        };
        self.collect(path, options, &parse).await
    }

    /// Hands each item of the collection at `path` to `visit` as it arrives, and keeps none.
    ///
    /// No item is visited twice. So once one has been, a body that breaks off is an error, and so is an expired
    /// continue token (`Rejected` with code 410); the caller must then discard what it has seen.
    pub async fn for_each<T: DeserializeOwned>(
        &self,
        path: &str,
        options: &ListOptions,
        mut visit: impl FnMut(T),
    ) -> Result<(), ApiError> {
        self.list_into(path, options, &mut Visitor { path, visit: &mut visit, visited: false }).await
    }

    async fn collect<T>(
        &self,
        path: &str,
        options: &ListOptions,
        parse: &dyn Fn(&[u8]) -> Result<T, ApiError>,
    ) -> Result<Vec<T>, ApiError> {
        let mut collector = Collector { parse, items: Vec::new() };
        self.list_into(path, options, &mut collector).await?;
        Ok(collector.items)
    }

    /// The items as they were sent, and the version from which a watch goes on.
    pub(super) async fn list_raw(
        &self,
        path: &str,
        options: &ListOptions,
    ) -> Result<(Vec<Arc<str>>, String), ApiError> {
        let mut collector = Collector { parse: &|json| decode::text(path, json).map(Arc::from), items: Vec::new() };
        let version = self.read_pages(path, options, &mut collector).await?;
        Ok((collector.items, version))
    }

    async fn list_into(&self, path: &str, options: &ListOptions, sink: &mut dyn Sink) -> Result<(), ApiError> {
        match self.mirrored(path, options).await? {
            Some(items) => items.iter().try_for_each(|json| sink.accept(json.as_bytes())),
            None => self.read_pages(path, options, sink).await.map(drop),
        }
    }

    async fn read_pages(&self, path: &str, options: &ListOptions, sink: &mut dyn Sink) -> Result<String, ApiError> {
        let _slot = self.transport.take_slot().await?;
        let overall = Deadline::after(self.transport.timeout * TIMEOUTS_PER_LIST);
        let mut restarts = Retries::new(true);
        let mut paged = !options.cached;
        let mut token = None;
        loop {
            let call = page_call(path, options, paged, token.as_deref());
            let body = match self.open_page(&call, overall).await {
                // Starting again in pages could expire again; one unpaged request cannot.
                Err(ApiError::Rejected { code: 410, .. }) if token.is_some() && sink.rewind() => {
                    (paged, token) = (false, None);
                    continue;
                }
                outcome => outcome?,
            };
            match self.read_page(path, body, overall, sink).await {
                Ok(Paging { next_page: None, version }) => return Ok(version.unwrap_or_default()),
                Ok(page) if page.next_page == token => return Err(ApiError::malformed(path, "its pages never end")),
                Ok(page) => token = page.next_page,
                Err(failure) if sink.rewind() => {
                    restarts.wait(failure, overall.at).await?;
                    token = None;
                }
                Err(failure) => return Err(failure.error),
            }
        }
    }

    /// The server may be silent for one timeout at a time.
    fn next_deadline(&self, overall: Deadline) -> Deadline {
        Deadline::after(self.transport.timeout).or_sooner(overall)
    }

    async fn open_page(&self, call: &Call, overall: Deadline) -> Result<kube::client::Body, ApiError> {
        let deadline = self.next_deadline(overall);
        let mut retries = Retries::new(true);
        loop {
            match self.transport.open(call, deadline).await {
                Ok(body) => return Ok(body),
                Err(failure) => retries.wait(failure, deadline.at).await?,
            }
        }
    }

    /// Reads one page into `sink`.
    async fn read_page(
        &self,
        path: &str,
        mut body: kube::client::Body,
        overall: Deadline,
        sink: &mut dyn Sink,
    ) -> Result<Paging, Failure> {
        let unsplittable = |error: SplitError| Failure {
            cause: if error == SplitError::CutShort { Cause::Passing } else { Cause::Lasting },
            error: ApiError::malformed(path, error.to_string()),
        };
        let mut splitter = ListSplitter::default();
        while let Some(chunk) = self.transport.next_chunk(&mut body, self.next_deadline(overall)).await? {
            let mut unread = chunk.as_ref();
            while let Some(item) = splitter.next_item(&mut unread).map_err(unsplittable)? {
                sink.accept(item)?;
            }
        }
        let envelope: Envelope = decode::from_json(path, &splitter.finish().map_err(unsplittable)?)?;
        let Paging { next_page, version } = envelope.metadata;
        Ok(Paging { next_page: next_page.filter(|token| !token.is_empty()), version })
    }
}

fn page_call(path: &str, options: &ListOptions, paged: bool, token: Option<&str>) -> Call {
    let parameters = [
        ("labelSelector", options.label_selector.as_deref()),
        ("fieldSelector", options.field_selector.as_deref()),
        ("resourceVersion", (options.cached && token.is_none()).then_some("0")),
        ("limit", paged.then_some(PAGE_SIZE)),
        ("continue", token),
    ];
    let accept = match options.shape {
        Shape::Full => JSON,
        Shape::Metadata => "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json",
    };
    Call::get(with_query(path, &parameters), accept)
}
