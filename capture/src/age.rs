//! How long ago something was, in words.

use jiff::Timestamp;

pub fn ago(time: Timestamp) -> String {
    match Timestamp::now().duration_since(time).as_secs() {
        -60..60 => "just now".into(),
        seconds @ 60..3600 => format!("{} min ago", seconds / 60),
        seconds @ 3600..172_800 => format!("{} h ago", seconds / 3600),
        seconds @ 172_800..5_184_000 => format!("{} days ago", seconds / 86_400),
        _ => time.strftime("%Y-%m-%d").to_string(),
    }
}
