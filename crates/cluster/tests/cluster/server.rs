//! A loopback HTTP server that answers from a script and remembers what it was asked.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::Duration;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

/// A request as the server saw it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Seen {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Seen {
    /// Every value of a header, joined by commas.
    pub(crate) fn header(&self, name: &str) -> String {
        let values = self.headers.iter().filter(|(key, _)| key.eq_ignore_ascii_case(name));
        values.map(|(_, value)| value.as_str()).collect::<Vec<_>>().join(",")
    }
}

#[derive(Clone)]
pub(crate) enum Reply {
    /// A status, extra header lines and a body.
    Whole(u16, &'static str, String),
    /// Promises this body, sends half, and hangs up.
    Cut(String),
    /// Sends the start of a list, then a space now and then, for ever.
    Drip,
    HangUp,
    Silence,
}

impl Reply {
    pub(crate) fn ok(body: Value) -> Self {
        Self::Whole(200, "", body.to_string())
    }

    pub(crate) fn status(code: u16, message: &str) -> Self {
        Self::Whole(code, "", json!({"kind": "Status", "message": message, "details": {}}).to_string())
    }

    fn send(self, stream: &mut (impl Read + Write)) -> io::Result<()> {
        let head = |code, headers, length| {
            format!("HTTP/1.1 {code} X\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n")
        };
        match self {
            Self::Whole(code, headers, body) => write!(stream, "{}{body}", head(code, headers, body.len()))?,
            Self::Cut(body) => write!(stream, "{}{}", head(200, "", body.len()), &body[..body.len() / 2])?,
            Self::Drip => {
                write!(stream, "{}{{\"items\":[", head(200, "", 1 << 30))?;
                loop {
                    stream.write_all(b" ")?;
                    thread::sleep(Duration::from_millis(5));
                }
            }
            Self::HangUp => {}
            Self::Silence => drop(stream.read(&mut [0])?),
        }
        stream.flush()
    }
}

/// A certificate authority, and what it signed for `127.0.0.1`, `api.test` and one client. All PEM.
pub(crate) struct Pki {
    pub authority: String,
    pub server_certificate: String,
    pub client_certificate: String,
    pub client_key: String,
    open: Arc<ServerConfig>,
    mutual: Arc<ServerConfig>,
}

pub(crate) fn pki() -> &'static Pki {
    static PKI: OnceLock<Pki> = OnceLock::new();
    PKI.get_or_init(|| {
        let mut parameters = CertificateParams::default();
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        parameters.distinguished_name.push(DnType::CommonName, "authority");
        let authority = CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap();
        let issue = || {
            let key = KeyPair::generate().unwrap();
            let parameters = CertificateParams::new(["127.0.0.1".to_owned(), "api.test".to_owned()]).unwrap();
            (parameters.signed_by(&key, &authority).unwrap(), key)
        };
        let ((server, server_key), (client, client_key)) = (issue(), issue());
        let mut roots = RootCertStore::empty();
        roots.add(authority.der().clone()).unwrap();
        #[allow(deprecated, reason = "ring is the provider that kube builds with")]
        let provider = || Arc::new(rustls::crypto::ring::default_provider());
        let config = |verifier| {
            let key = server_key.serialize_der().try_into().unwrap();
            let builder = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
            let builder = builder.unwrap().with_client_cert_verifier(verifier);
            Arc::new(builder.with_single_cert(vec![server.der().clone()], key).unwrap())
        };
        Pki {
            authority: authority.pem(),
            server_certificate: server.pem(),
            client_certificate: client.pem(),
            client_key: client_key.serialize_pem(),
            open: config(WebPkiClientVerifier::no_client_auth()),
            mutual: config(WebPkiClientVerifier::builder_with_provider(roots.into(), provider()).build().unwrap()),
        }
    })
}

pub(crate) struct Server {
    pub url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Server {
    /// Plain HTTP. Gives the replies in order, and then the last one again and again.
    pub(crate) fn scripted(replies: impl Into<Vec<Reply>>) -> Self {
        let replies = replies.into();
        Self::start(None, move |index, _| replies[index.min(replies.len() - 1)].clone())
    }

    /// Plain HTTP. Answers by URL.
    pub(crate) fn routed(route: impl Fn(&str) -> Reply + Send + Sync + 'static) -> Self {
        Self::start(None, move |_, request| route(&request.url))
    }

    /// The same over HTTPS.
    pub(crate) fn tls_routed(route: impl Fn(&str) -> Reply + Send + Sync + 'static) -> Self {
        Self::start(Some(pki().open.clone()), move |_, request| route(&request.url))
    }

    /// HTTPS. Answers `{}` to anyone.
    pub(crate) fn tls() -> Self {
        Self::start(Some(pki().open.clone()), |_, _| Reply::ok(json!({})))
    }

    /// HTTPS. Answers `{}` to a client with a certificate.
    pub(crate) fn mutual_tls() -> Self {
        Self::start(Some(pki().mutual.clone()), |_, _| Reply::ok(json!({})))
    }

    pub(crate) fn requests(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    pub(crate) fn urls(&self) -> Vec<String> {
        self.requests().into_iter().map(|request| request.url).collect()
    }

    pub(crate) fn last(&self) -> Seen {
        self.requests().pop().unwrap()
    }

    fn start(tls: Option<Arc<ServerConfig>>, script: impl Fn(usize, &Seen) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("{}://{}", if tls.is_some() { "https" } else { "http" }, listener.local_addr().unwrap());
        let seen = Arc::new(Mutex::new(Vec::new()));
        let log = seen.clone();
        let answer = Arc::new(move |request: Seen| {
            let mut log = log.lock().unwrap();
            let reply = script(log.len(), &request);
            log.push(request);
            reply
        });
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let (tls, answer) = (tls.clone(), answer.clone());
                thread::spawn(move || match tls {
                    Some(config) => serve(StreamOwned::new(ServerConnection::new(config).unwrap(), socket), &*answer),
                    None => serve(socket, &*answer),
                });
            }
        });
        Self { url, seen }
    }
}

fn serve(stream: impl Read + Write, answer: &impl Fn(Seen) -> Reply) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let Some((first, headers)) = head.split_first() else { return Ok(()) };
    let mut words = first.split(' ').map(str::to_owned);
    let headers = headers.iter().filter_map(|line| line.split_once(": "));
    let mut request = Seen {
        method: words.next().unwrap_or_default(),
        url: words.next().unwrap_or_default(),
        headers: headers.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
        body: String::new(),
    };
    let length = request.header("content-length").parse().unwrap_or(0);
    (&mut reader).take(length).read_to_string(&mut request.body)?;
    answer(request).send(reader.get_mut())
}
