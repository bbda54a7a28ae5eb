//! Who may have what.
//!
//! A browser sends a cookie to every port of a host, so any other server on 127.0.0.1 may learn ours. The cookie
//! therefore has a secret of its own, which opens only the page's files. Whatever reads or changes memory needs the
//! token, in a header that no other origin can set.

use std::sync::atomic::{AtomicBool, Ordering};

use hookctl_wire::{Error, Result};
use hyper::{
    header::{COOKIE, HOST, ORIGIN},
    http::request::Parts,
};
use subtle::ConstantTimeEq;

use crate::Addresses;

const TOKEN_HEADER: &str = "x-hookctl-token";

pub struct Door {
    port: u16,
    token: String,
    cookie: String,
    ticket: String,
    is_ticket_used: AtomicBool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Access {
    /// It is addressed to another name, or another site sent it.
    Foreign,
    None,
    /// It has the address that works once, and is to be sent on to the lasting one.
    Ticket,
    /// It has the token in its address, and is to get the cookie.
    Entering,
    Files,
    Memory,
}

fn secret() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| Error::failed(format!("can't make a random token: {error}")))?;
    Ok(format!("{:032x}", u128::from_be_bytes(bytes)))
}

fn is_same(given: impl AsRef<[u8]>, secret: &str) -> bool {
    given.as_ref().ct_eq(secret.as_bytes()).into()
}

impl Door {
    pub fn new(port: u16) -> Result<Self> {
        Ok(Self {
            port,
            token: secret()?,
            cookie: secret()?,
            ticket: secret()?,
            is_ticket_used: AtomicBool::new(false),
        })
    }

    pub fn addresses(&self) -> Addresses {
        let with = |secret| format!("http://{}/?token={secret}", self.host());
        Addresses { lasting: with(&self.token), single_use: with(&self.ticket) }
    }

    /// The value of a `Set-Cookie` header.
    pub fn cookie(&self) -> String {
        format!("{}{}; Path=/; HttpOnly; SameSite=Strict", self.cookie_start(), self.cookie)
    }

    /// Two servers at once mustn't replace each other's cookie.
    fn cookie_start(&self) -> String {
        format!("hookctl-{}=", self.port)
    }

    /// As a browser writes it.
    fn host(&self) -> String {
        if self.port == 80 { "127.0.0.1".into() } else { format!("127.0.0.1:{}", self.port) }
    }

    pub fn access(&self, request: &Parts) -> Access {
        if !self.is_ours(request) {
            return Access::Foreign;
        }
        let query = request.uri.query().unwrap_or_default();
        match (request.headers.get(TOKEN_HEADER), query.split('&').find_map(|pair| pair.strip_prefix("token="))) {
            (Some(given), _) if is_same(given, &self.token) => Access::Memory,
            (None, Some(given)) if is_same(given, &self.token) => Access::Entering,
            (None, Some(given))
                if is_same(given, &self.ticket) && !self.is_ticket_used.swap(true, Ordering::SeqCst) =>
            {
                Access::Ticket
            }
            (None, None) if self.has_cookie(request) => Access::Files,
            _ => Access::None,
        }
    }

    /// A name that someone has pointed at 127.0.0.1 would be the same origin as their own page.
    fn is_ours(&self, Parts { headers, uri, .. }: &Parts) -> bool {
        let host = self.host();
        let has = |name: &str, value: &str| headers.get(name).is_some_and(|given| given == value);
        let is_from_elsewhere = has("sec-fetch-site", "cross-site") || has("sec-fetch-site", "same-site");
        headers.get_all(HOST).iter().eq([host.as_str()])
            && uri.authority().is_none_or(|authority| authority.as_str() == host)
            && headers.get_all(ORIGIN).iter().all(|origin| *origin == format!("http://{host}"))
            // A link from another page may be followed, as from a terminal that runs in the browser.
            && (!is_from_elsewhere || has("sec-fetch-dest", "document"))
    }

    fn has_cookie(&self, request: &Parts) -> bool {
        let (lines, start) = (request.headers.get_all(COOKIE), self.cookie_start());
        let cookies = lines.iter().flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
        cookies.filter_map(|it| it.trim_ascii().strip_prefix(start.as_bytes())).any(|it| is_same(it, &self.cookie))
    }
}

#[cfg(test)]
mod tests {
    use hyper::Request;

    use super::*;

    fn access(door: &Door, target: &str, headers: &[(&str, &str)]) -> Access {
        let own = [("host", "127.0.0.1:4000")].into_iter().filter(|_| headers.iter().all(|it| it.0 != "host"));
        let request =
            own.chain(headers.iter().copied()).fold(Request::get(target), |it, (a, b)| it.header(a, b.as_bytes()));
        door.access(&request.body(()).unwrap().into_parts().0)
    }

    #[test]
    fn the_cookie_opens_the_files_and_only_the_token_opens_memory() {
        let door = Door::new(4000).unwrap();
        let cookie = format!("theirs=é; {}", door.cookie().split(';').next().unwrap());
        assert_eq!(access(&door, "/", &[]), Access::None);
        assert_eq!(access(&door, &format!("/notes?a=b&token={}", door.token), &[]), Access::Entering);
        assert_eq!(access(&door, "/", &[("cookie", &cookie)]), Access::Files);
        assert_eq!(access(&door, "/", &[(TOKEN_HEADER, &door.token)]), Access::Memory);
        assert_eq!(access(&door, "/", &[("cookie", &cookie), (TOKEN_HEADER, &door.cookie)]), Access::None);
        assert_eq!(access(&door, "/?token=", &[("cookie", &cookie)]), Access::None);
        assert_ne!(Door::new(4000).unwrap().token, door.token);
    }

    #[test]
    fn the_token_is_of_no_use_to_another_host_or_origin() {
        let door = Door::new(4000).unwrap();
        let with = |target, header| access(&door, target, &[(TOKEN_HEADER, &door.token), header]);
        for header in [
            ("host", "shop.example:4000"),
            ("host", "127.0.0.1:4001"),
            ("origin", "http://127.0.0.1:4001"),
            ("origin", "null"),
            ("sec-fetch-site", "same-site"),
        ] {
            assert_eq!(with("/", header), Access::Foreign, "{header:?}");
        }
        assert_eq!(with("http://shop.example/", ("accept", "*/*")), Access::Foreign);
        assert_eq!(with("/", ("origin", "http://127.0.0.1:4000")), Access::Memory);
    }

    #[test]
    fn the_address_on_a_command_line_works_once() {
        let door = Door::new(4000).unwrap();
        let address = door.addresses().single_use;
        assert_eq!([(); 2].map(|()| access(&door, &address, &[])), [Access::Ticket, Access::None]);
    }
}
