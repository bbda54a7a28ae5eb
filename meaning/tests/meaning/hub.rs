use std::{
    collections::HashMap,
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    thread,
};

use hookctl_meaning::{install_from, installed};
use ring::digest::{Algorithm, SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use serde_json::json;

use crate::tiny::Tiny;

const ID: &str = "sentence-transformers/all-MiniLM-L6-v2";

/// Whole HTTP responses, by path.
type Routes = HashMap<String, Vec<u8>>;

fn response(status: &str, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len()).as_bytes(), body]
        .concat()
}

fn hash(algorithm: &'static Algorithm, bytes: &[u8]) -> String {
    digest(algorithm, bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Like the real hub, it redirects each download, and lists the weights under their SHA-256.
fn routes(tiny: &Tiny) -> Routes {
    let (mut routes, mut listing) = (Routes::new(), Vec::new());
    for name in ["config.json", "tokenizer.json", "model.safetensors"] {
        let bytes = fs::read(tiny.source.join(name)).unwrap();
        let blob = hash(&SHA1_FOR_LEGACY_USE_ONLY, &[format!("blob {}\0", bytes.len()).as_bytes(), &bytes].concat());
        listing.push(match name {
            "model.safetensors" => {
                json!({"path": name, "size": bytes.len(), "oid": "0", "lfs": {"oid": hash(&SHA256, &bytes)}})
            }
            _ => json!({"path": name, "size": bytes.len(), "oid": blob}),
        });
        routes.insert(format!("/{ID}/resolve/main/{name}"), response(&format!("302 Found\r\nLocation: /{name}"), b""));
        routes.insert(format!("/{name}"), response("200 OK", &bytes));
    }
    let listing = response("200 OK", json!(listing).to_string().as_bytes());
    routes.insert(format!("/api/models/{ID}/tree/main?recursive=true"), listing);
    routes
}

fn serve(routes: Routes) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}/", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let found = routes.get(head[0].split(' ').nth(1).unwrap());
            let _ = stream.write_all(found.unwrap_or(&response("404 Not Found", b"")));
        }
    });
    endpoint
}

#[test]
fn the_default_is_downloaded_under_any_of_its_names_with_progress() {
    let tiny = Tiny::installed(1);
    let local = installed(&tiny.models).unwrap().unwrap();
    let endpoint = serve(routes(&tiny));
    let size = fs::metadata(tiny.source.join("model.safetensors")).unwrap().len();
    for source in ["", "all-MiniLM-L6-v2", ID] {
        let mut last = None;
        let mut progress = |name: &str, done, size| last = Some((name.to_owned(), done, size));
        let model = install_from(&endpoint, source, &tiny.models, &mut progress).unwrap();
        assert_eq!((model.name.as_str(), &model.fingerprint), ("all-MiniLM-L6-v2", &local.fingerprint));
        assert_eq!(last, Some(("model.safetensors".into(), size, Some(size))));
    }
}

#[test]
fn a_bad_download_is_refused_and_the_old_model_stays() {
    let old = Tiny::installed(1);
    let before = installed(&old.models).unwrap();
    let refused = |path: &str, cause: &str, spoil: fn(&mut Vec<u8>)| {
        let mut routes = routes(&Tiny::new(2));
        spoil(routes.get_mut(path).unwrap());
        let error = install_from(&serve(routes), "", &old.models, &mut |_, _, _| ()).unwrap_err();
        assert!(error.message.contains(cause) && error.hint.is_some(), "{error}");
        assert_eq!((installed(&old.models).unwrap(), old.folders().len()), (before.clone(), 1));
    };
    refused("/config.json", "checksum", |bytes| *bytes.last_mut().unwrap() ^= 1);
    refused("/model.safetensors", "checksum", |bytes| *bytes.last_mut().unwrap() ^= 1);
    refused("/model.safetensors", "can't download model.safetensors", |bytes| bytes.truncate(500));
    refused("/tokenizer.json", "503", |bytes| *bytes = response("503 Busy", b""));
    let listing = format!("/api/models/{ID}/tree/main?recursive=true");
    refused(&listing, "no folder or public model", |bytes| *bytes = response("401 Unauthorized", b""));
    refused(&listing, "isn't a list of files", |bytes| *bytes = response("200 OK", b"<html>Sign in</html>"));
}

#[test]
fn the_wrong_kind_of_model_is_refused_before_its_weights_are_fetched() {
    let tiny = Tiny::new(1);
    tiny.write("config.json", &json!({"model_type": "gpt2"}));
    let mut progress = |name: &str, _, _| assert_eq!(name, "config.json");
    let error = install_from(&serve(routes(&tiny)), "", &tiny.models, &mut progress).unwrap_err();
    assert!(error.message.contains("gpt2"), "{error}");
}
