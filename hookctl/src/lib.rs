//! The hookctl command line.
