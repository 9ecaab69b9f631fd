//! How a reviewer in another process reaches its tools: a line of JSON each way, on loopback. `cli/bridge.js` is the
//! other end.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::text::MAX_INPUT_BYTES;

/// The variable that holds the address.
pub const VARIABLE: &str = "COUNTERSIGN_BRIDGE";
/// Our own client sends at once.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "lowercase")]
pub enum Request {
    Tools,
    Call {
        tool: String,
        arguments: Value,
        model: Option<String>,
    },
    /// A provider has failed, and may have quoted its key.
    Hide {
        key: String,
    },
}

pub struct Bridge {
    listener: TcpListener,
    /// Other users of this machine can connect too.
    token: String,
    pub address: String,
}

impl Bridge {
    pub fn open() -> io::Result<Self> {
        let (listener, token) = (TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?, random_id()?);
        listener.set_nonblocking(true)?;
        Ok(Self { address: format!("{}:{token}", listener.local_addr()?.port()), listener, token })
    }

    /// Answers the request that has waited longest, if one has.
    pub fn serve(&self, answer: impl FnOnce(Request) -> Value) -> io::Result<()> {
        let (mut stream, _) = self.listener.accept()?;
        let reply = answer(self.read(&stream)?);
        stream.write_all(format!("{reply}\n").as_bytes())
    }

    fn read(&self, stream: &TcpStream) -> io::Result<Request> {
        stream.set_nonblocking(false)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.set_write_timeout(Some(PATIENCE))?;
        let mut line = String::new();
        BufReader::new(stream.take(MAX_INPUT_BYTES as u64)).read_line(&mut line)?;
        Ok(serde_json::from_str(line.strip_prefix(&self.token).ok_or(io::ErrorKind::PermissionDenied)?)?)
    }
}

pub fn random_id() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(hex::encode(bytes))
}
