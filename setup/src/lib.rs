//! Installs hookctl into git hooks, MCP clients and service managers.
