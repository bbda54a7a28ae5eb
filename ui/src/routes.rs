//! From an HTTP request to its response.

use hookctl_wire::{Error, Kind, Result, limits};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::{
    Method, Request, StatusCode,
    body::{Bytes, Incoming},
    header::{CONTENT_TYPE, HeaderName, HeaderValue, LOCATION, SET_COOKIE},
};

use crate::{
    access::{Access, Door},
    assets,
    forward::{Asked, Daemon},
};

type Response = hyper::Response<Full<Bytes>>;

const JSON: &str = "application/json";
const TEXT: &str = "text/plain; charset=utf-8";

/// With Trusted Types, no string can become markup or script, even through a fault in the page.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
                      require-trusted-types-for 'script'; trusted-types highlighter";

const ALWAYS: [(&str, &str); 7] = [
    ("content-security-policy", POLICY),
    // What is erased mustn't live on in the browser's cache.
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

pub struct Site {
    pub door: Door,
    pub daemon: Daemon,
}

impl Site {
    pub async fn respond(&self, request: Request<Incoming>) -> Response {
        let (head, body) = request.into_parts();
        let is_get = head.method == Method::GET || head.method == Method::HEAD;
        match (self.door.access(&head), head.uri.path()) {
            (Access::Foreign, _) => refusal("This server answers only its own page, at 127.0.0.1."),
            (Access::Memory, "/api") if head.method == Method::POST => json(self.call(body).await),
            (Access::Memory, "/api") => reply(StatusCode::METHOD_NOT_ALLOWED, TEXT, "Operations are sent by POST.\n"),
            (Access::None, _) | (_, "/api") => refusal("This needs the token, and has none that works."),
            _ if !is_get => reply(StatusCode::METHOD_NOT_ALLOWED, TEXT, "Files are fetched by GET.\n"),
            (Access::Ticket, _) => {
                with(reply(StatusCode::SEE_OTHER, TEXT, ""), LOCATION, self.door.addresses().lasting)
            }
            (Access::Entering, path) => with(file(path), SET_COOKIE, self.door.cookie()),
            (Access::Files | Access::Memory, path) => file(path),
        }
    }

    async fn call(&self, body: Incoming) -> Result<String> {
        let unread = |cause: String| Error::invalid(format!("the request can't be read: {cause}"));
        let body = Limited::new(body, limits::MCP_LINE_BYTES).collect().await.map_err(|error| {
            let limit = format!("it is over the limit of {} MB", limits::MCP_LINE_BYTES >> 20);
            unread(if error.is::<LengthLimitError>() { limit } else { error.to_string() }).hint("Send less.")
        })?;
        let asked: Asked = serde_json::from_slice(&body.to_bytes())
            .map_err(|error| unread(error.to_string()).hint("Reload the page."))?;
        self.daemon.answer(asked).await
    }
}

fn file(path: &str) -> Response {
    match assets::at(path) {
        Some(asset) => reply(StatusCode::OK, asset.media_type, asset.bytes),
        None => reply(StatusCode::NOT_FOUND, TEXT, "The page has no such file.\n"),
    }
}

fn json(answer: Result<String>) -> Response {
    let error = match answer {
        Ok(answer) => return reply(StatusCode::OK, JSON, answer),
        Err(error) => error,
    };
    let status = match error.kind {
        Kind::Invalid => StatusCode::BAD_REQUEST,
        Kind::Unregistered => StatusCode::NOT_FOUND,
        Kind::Unreachable => StatusCode::SERVICE_UNAVAILABLE,
        Kind::Damaged | Kind::Failed => StatusCode::INTERNAL_SERVER_ERROR,
    };
    reply(status, JSON, serde_json::to_string(&error).unwrap_or_default())
}

fn refusal(cause: &str) -> Response {
    reply(StatusCode::FORBIDDEN, TEXT, format!("{cause}\nOpen the address that `hookctl ui` printed.\n"))
}

fn reply(status: StatusCode, media_type: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    for (name, value) in ALWAYS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn with(mut response: Response, name: HeaderName, value: String) -> Response {
    response.headers_mut().extend(HeaderValue::try_from(value).ok().map(|value| (name, value)));
    response
}
