//! The hookctl daemon: watcher, history index, memory and MCP tools.
