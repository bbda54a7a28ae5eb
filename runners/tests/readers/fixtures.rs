//! Every real log reads as recorded. `UPDATE_FIXTURES=1` records the present readings, for review in the diff.

use crate::support::Fixture;

#[test]
fn real_logs_read_as_recorded() {
    for mut fixture in Fixture::all() {
        let report = fixture.comparable();
        if std::env::var_os("UPDATE_FIXTURES").is_some() {
            fixture.expected.report = report;
            let json = serde_json::to_string_pretty(&fixture.expected).unwrap() + "\n";
            std::fs::write(fixture.path.with_extension("json"), json).unwrap();
        } else {
            assert_eq!(report, fixture.expected.report, "{:?}", fixture.path);
        }
    }
}
