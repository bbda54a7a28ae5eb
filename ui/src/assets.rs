//! The page's files, as `web/build.js` wrote them.

pub struct Asset {
    path: &'static str,
    pub media_type: &'static str,
    pub bytes: &'static [u8],
}

macro_rules! asset {
    ($name:literal, $media_type:literal) => {
        Asset { path: concat!("/", $name), media_type: $media_type, bytes: include_bytes!(concat!("../dist/", $name)) }
    };
}

static ASSETS: [Asset; 6] = [
    asset!("index.html", "text/html; charset=utf-8"),
    asset!("app.js", "text/javascript; charset=utf-8"),
    asset!("app.css", "text/css; charset=utf-8"),
    asset!("highlighter.js", "text/javascript; charset=utf-8"),
    asset!("icon.svg", "image/svg+xml"),
    asset!("licences.txt", "text/plain; charset=utf-8"),
];

/// A path that doesn't look like a file's is a view's, and the page itself tells those apart.
pub fn at(path: &str) -> Option<&'static Asset> {
    ASSETS.iter().find(|asset| asset.path == path).or((!path.contains('.')).then_some(&ASSETS[0]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_of_them_are_under_a_megabyte() {
        assert!(ASSETS.iter().map(|asset| asset.bytes.len()).sum::<usize>() < 1_000_000);
    }

    #[test]
    fn a_view_gets_the_page_and_an_unknown_file_nothing() {
        let found = ["/", "/failures/3fa85f64", "/app.js", "/../Cargo.toml"].map(|path| at(path).map(|it| it.path));
        assert_eq!(found, [Some("/index.html"), Some("/index.html"), Some("/app.js"), None]);
    }
}
