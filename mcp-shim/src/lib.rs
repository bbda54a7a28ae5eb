//! Relays MCP between stdio and the hookctl daemon.
