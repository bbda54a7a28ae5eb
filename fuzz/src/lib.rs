//! What must hold for any bytes that reach one of hookctl's parsers. A target panics where it doesn't.
//!
//! `scripts/fuzz` runs them under libFuzzer, and `tests/mutations.rs` on a few seeded mutations.

mod checks;
mod seeds;
mod site;
mod talk;

pub use site::Site;

pub struct Target {
    pub name: &'static str,
    pub check: fn(&Site, &[u8]),
    pub seeds: fn(&Site) -> Vec<Vec<u8>>,
}

pub static TARGETS: [Target; 9] = [
    Target { name: "runners", check: checks::runners, seeds: seeds::runners },
    Target { name: "dotnet", check: checks::dotnet, seeds: seeds::dotnet },
    Target { name: "transcripts", check: talk::check, seeds: talk::seeds },
    Target { name: "git", check: checks::git, seeds: seeds::git },
    Target { name: "redaction", check: checks::redaction, seeds: seeds::redaction },
    Target { name: "queries", check: checks::queries, seeds: seeds::queries },
    Target { name: "import", check: checks::import, seeds: seeds::import },
    Target { name: "records", check: checks::records, seeds: seeds::records },
    Target { name: "wire", check: checks::wire, seeds: seeds::wire },
];
