//! A proxy between a real binary and the lab that spoils chosen requests.
//!
//! It speaks plain HTTP on loopback, in front of a `kubectl proxy` that adds the credentials.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::sync::Arc;

use argo_testkit::Lab;

/// What to do with a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    None,
    /// Answer with this status instead of passing it on.
    Status(u16),
    /// Send only the first half of the reply.
    CutShort,
    /// Never answer.
    Silence,
    /// Pass it on, and hang up instead of replying.
    LostReply,
    /// Pass it on, call the hook, and hang up.
    Interrupt,
    /// Ask for pages of one item, so that there is a continue token to expire.
    TinyPages,
}

/// A request's first line, such as `GET /api/v1/pods?limit=500 HTTP/1.1`.
pub(crate) fn is_write(request: &str) -> bool {
    !request.starts_with("GET ") && !request.contains("dryRun=All") && !request.contains("/selfsubject")
}

/// A `kubectl proxy`, stopped when this is dropped.
pub(crate) struct Upstream {
    process: Child,
    address: String,
}

impl Upstream {
    pub(crate) fn start(lab: &Lab) -> Self {
        let mut process = lab
            .command("kubectl")
            .args(["proxy", "--port=0"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut banner = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut banner).unwrap();
        Self { address: banner.split_whitespace().last().unwrap().to_owned(), process }
    }

    /// Starts a proxy that asks `choose` about each request, and returns the flag that leads a plugin through it.
    pub(crate) fn spoil(&self, choose: impl Fn(&str) -> Fault + Send + Sync + 'static) -> String {
        self.spoil_with(choose, || {})
    }

    pub(crate) fn spoil_with(
        &self,
        choose: impl Fn(&str) -> Fault + Send + Sync + 'static,
        hook: impl Fn() + Send + Sync + 'static,
    ) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let flag = format!("--server=http://{}", listener.local_addr().unwrap());
        let shared = Arc::new((self.address.clone(), choose, hook));
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let shared = Arc::clone(&shared);
                // An error here is the client hanging up, which several faults make it do.
                std::thread::spawn(move || serve(client, &shared.0, &shared.1, &shared.2).ok());
            }
        });
        flag
    }
}

impl Drop for Upstream {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

/// Serves one request, and closes the connection.
fn serve(mut client: TcpStream, upstream: &str, choose: &dyn Fn(&str) -> Fault, hook: &dyn Fn()) -> io::Result<()> {
    let mut reader = BufReader::new(client.try_clone()?);
    let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let Some((request, headers)) = head.split_first() else { return Ok(()) };
    let length = headers.iter().find_map(|header| header.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;

    // A WebSocket cannot pass through here, as it cannot through some access proxies.
    let fault = if request.contains("/portforward") { Fault::Status(403) } else { choose(request) };
    let request = match fault {
        Fault::Status(code) => {
            let status = format!(r#"{{"kind": "Status", "status": "Failure", "code": {code}, "message": "injected"}}"#);
            return write!(
                client,
                "HTTP/1.1 {code} Injected\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{status}",
                status.len()
            );
        }
        Fault::Silence => return reader.read_to_end(&mut body).map(drop),
        Fault::TinyPages => regex::Regex::new(r"limit=\d+").unwrap().replace(request, "limit=1").into_owned(),
        _ => request.clone(),
    };
    let mut server = TcpStream::connect(upstream)?;
    write!(server, "{request}\r\nConnection: close\r\n{}\r\n\r\n", headers.join("\r\n"))?;
    server.write_all(&body)?;
    let mut reply = Vec::new();
    server.read_to_end(&mut reply)?;
    match fault {
        Fault::LostReply => Ok(()),
        Fault::Interrupt => {
            hook();
            Ok(())
        }
        Fault::CutShort => {
            let body_starts = reply.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap_or(0) + 4;
            client.write_all(&reply[..usize::midpoint(body_starts, reply.len()).min(reply.len())])
        }
        _ => client.write_all(&reply),
    }
}
