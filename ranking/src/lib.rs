//! Search terms and the scoring of notes and files for hookctl.
