//! The lab has no kube-proxy, so a test serves a Service's ports itself, on its loopback cluster IP.

use std::net::{Shutdown, TcpListener, TcpStream};
use std::{io, thread};

use crate::{Args, Lab, Output};

/// Hands each connection to a free port of `address` to `handle`, until the process ends. Returns the port.
pub fn serve(address: &str, handle: impl Fn(TcpStream) -> io::Result<()> + Clone + Send + 'static) -> u16 {
    let listener = TcpListener::bind((address, 0)).expect("a free port");
    let port = listener.local_addr().expect("an address").port();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let handle = handle.clone();
            thread::spawn(move || handle(stream));
        }
    });
    port
}

/// Joins a connection to a port of the lab, until either side closes.
///
/// # Errors
/// If nothing listens there.
pub fn relay(client: &TcpStream, port: u16) -> io::Result<()> {
    let server = TcpStream::connect(("127.0.0.1", port))?;
    let pump = |mut from: &TcpStream, mut to: &TcpStream| {
        // A reset ends the stream as a close does.
        let _ = io::copy(&mut from, &mut to);
        to.shutdown(Shutdown::Both)
    };
    thread::scope(|scope| {
        scope.spawn(|| pump(client, &server));
        pump(&server, client)
    })
}

impl Lab {
    /// What the lab's Traefik answers for `https://PLACE`: the status, or `000` for a broken connection, and the body.
    pub fn visit(&self, place: &str, curl_flags: impl Args) -> (String, String) {
        let target = format!("::127.0.0.1:{}", self.port("TRAEFIK_HTTPS"));
        let mut curl = self.command("curl");
        curl.args(["-q", "-sk", "--noproxy", "*", "--max-time", "60", "--connect-to", &target, "-w", "\n%{http_code}"]);
        let output = Output::of(curl.args(curl_flags.words()).arg(format!("https://{place}")), "").stdout;
        let (body, status) = output.rsplit_once('\n').expect("a status");
        (status.to_owned(), body.to_owned())
    }
}
