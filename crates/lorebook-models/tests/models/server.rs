//! A scripted HTTP server on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

#[derive(Clone)]
pub struct Request {
    pub path: String,
    pub authorization: Option<String>,
    /// The request line and the headers.
    #[allow(dead_code, reason = "only some of the crates that include this file read it")]
    pub head: Vec<String>,
    pub body: Vec<u8>,
}

pub enum Reply {
    /// A status, whole header lines, and a body.
    Whole(u16, String, Vec<u8>),
    /// A body that goes on until the client hangs up.
    Endless,
    /// Nothing, until the client hangs up.
    Silence,
}

impl Reply {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self::Whole(status, String::new(), body.into())
    }

    pub fn with_header(status: u16, name: &str, value: &str) -> Self {
        Self::Whole(status, format!("{name}: {value}\r\n"), Vec::new())
    }
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// `answer` gets each request and the number of those before it.
    pub fn start(answer: impl Fn(&Request, usize) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = Arc::clone(&server.requests);
        thread::spawn(move || {
            for (number, stream) in listener.incoming().enumerate() {
                let stream = stream.unwrap();
                let request = read_request(&stream);
                requests.lock().unwrap().push(request.clone());
                // A client may hang up early.
                let _ = send(stream, answer(&request, number));
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn read_request(stream: &TcpStream) -> Request {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| {
        let mut headers = head.iter().filter_map(|line| line.split_once(": "));
        headers.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.to_owned())
    };
    let mut body = vec![0; header("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).unwrap();
    let (path, authorization) = (head[0].split(' ').nth(1).unwrap().to_owned(), header("authorization"));
    Request { path, authorization, head, body }
}

fn send(mut stream: TcpStream, reply: Reply) -> std::io::Result<()> {
    match reply {
        Reply::Whole(status, headers, body) => {
            let length = body.len();
            write!(stream, "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n")?;
            stream.write_all(&body)
        }
        Reply::Endless => {
            stream.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")?;
            std::io::copy(&mut std::io::repeat(b'x'), &mut stream).map(drop)
        }
        Reply::Silence => stream.read_to_end(&mut Vec::new()).map(drop),
    }
}
