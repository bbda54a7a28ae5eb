//! One shim's MCP session, served by rmcp.

use std::{path::PathBuf, sync::Arc, time::Duration};

use hookctl_capture::git::Cancel;
use hookctl_wire::{Error, Kind, Result, VERSION, message::Session};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListResourceTemplatesResult,
        ListResourcesResult, ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse,
        ServerConfig,
    },
    service::RequestContext,
};
use serde_json::{Value, json};

use super::{
    call::{self, ToolCall},
    scope::Scope,
    tools::{INSTRUCTIONS, TOOLS},
    work::{self, Work},
};
use crate::ops::{Caller, Daemon, docs};

const ROOTS_TIME: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Server {
    daemon: Arc<Daemon>,
    scope: Arc<Scope>,
}

fn model<T: serde::de::DeserializeOwned>(value: Value) -> Result<T, ErrorData> {
    serde_json::from_value(value).map_err(|error| ErrorData::internal_error(error.to_string(), None))
}

impl Server {
    pub fn new(daemon: Arc<Daemon>, session: Session) -> Self {
        Self { scope: Arc::new(Scope::new(Arc::clone(&daemon.repos), session)), daemon }
    }

    async fn call(
        &self,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
        roots: Vec<PathBuf>,
    ) -> Result<String> {
        let call = ToolCall::decode(&request.name, request.arguments.clone().unwrap_or_default())?;
        let (server, agent) =
            (self.clone(), context.client_info().map(|client| client.name).filter(|name| !name.trim().is_empty()));
        let act = move |cancel| {
            let caller = Caller { cancel, ..Caller::inside(server.scope.choose(call.repo.as_deref(), &roots)?) };
            call.answer(&server.daemon, Caller { agent: agent.unwrap_or(caller.agent.clone()), ..caller })
        };
        // A plain call is already on a thread of its own.
        if let Some(cancel) = context.extensions.get::<Cancel>() {
            return work::contained(|| act(cancel.clone()));
        }
        let mut work = Work::start(act);
        tokio::select! {
            answer = work.result() => answer,
            () = context.ct.cancelled() => Err(Error::failed("the request was cancelled")),
        }
    }
}

/// Asked only of a client that offers them, and only under the older protocol: the newer one deprecates roots.
#[allow(deprecated)]
async fn roots(context: &RequestContext<RoleServer>) -> Vec<PathBuf> {
    if context.meta.protocol_version().is_some()
        || context.client_capabilities().is_none_or(|capabilities| capabilities.roots.is_none())
    {
        return Vec::new();
    }
    let listed = tokio::time::timeout(ROOTS_TIME, context.peer.list_roots()).await.ok().and_then(Result::ok);
    let path = |uri: &str| {
        Some(
            percent_decode_str(uri.strip_prefix("file://")?.trim_start_matches("localhost"))
                .decode_utf8_lossy()
                .as_ref()
                .into(),
        )
    };
    listed.iter().flat_map(|listed| &listed.roots).filter_map(|root| path(&root.uri)).collect()
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = rmcp::model::ServerCapabilities::builder().enable_resources().enable_tools().build();
        ServerConfig::new(capabilities)
            .with_server_info(rmcp::model::Implementation::new("hookctl", VERSION))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        model(json!({"tools": TOOLS.map(|tool| tool.listing())}))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        call::find(&request.name).map_err(|error| ErrorData::invalid_params(error.to_string(), None))?;
        let mut answer = self.call(&request, &context, Vec::new()).await;
        if answer.as_ref().is_err_and(|error| error.kind == Kind::Unregistered)
            && let roots @ [_, ..] = &roots(&context).await[..]
        {
            answer = self.call(&request, &context, roots.to_vec()).await;
        }
        Ok(CallToolResponse::Complete(match answer {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(call::explain(&error))]),
        }))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        let description =
            format!("{} of a repository, named by its folder or its percent-encoded path", docs::NAMES.join(", "));
        model(
            json!({"resourceTemplates": [{"uriTemplate": "git://{repo}/docs/{name}", "name": "docs", "description": description, "mimeType": "text/markdown"}]}),
        )
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let server = self.clone();
        let list = move |_| {
            let mut resources = Vec::new();
            for tree in server.scope.reachable()? {
                let (path, folder) =
                    (tree.root.to_string_lossy(), tree.root.file_name().unwrap_or_default().to_string_lossy());
                let resource = |name| json!({"uri": format!("git://{}/docs/{name}", utf8_percent_encode(&path, NON_ALPHANUMERIC)), "name": format!("{folder}/{name}"), "mimeType": "text/markdown"});
                resources.extend(docs::NAMES.into_iter().filter(|name| tree.root.join(name).is_file()).map(resource));
            }
            resources.truncate(100);
            Ok(resources)
        };
        model(json!({"resources": Work::start(list).result().await.unwrap_or_default()}))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let (server, uri) = (self.clone(), request.uri.clone());
        let read = move |_| {
            let parts = uri.strip_prefix("git://").and_then(|rest| rest.rsplit_once("/docs/"));
            let (repo, name) = parts
                .ok_or_else(|| Error::invalid("there is no such resource").hint("Ask for git://{repo}/docs/{name}."))?;
            docs::read(&server.scope.reachable()?, &percent_decode_str(repo).decode_utf8_lossy(), name)
        };
        let text = Work::start(read)
            .result()
            .await
            .map_err(|error| ErrorData::resource_not_found(call::explain(&error), None))?;
        model(json!({"contents": [{"uri": request.uri, "mimeType": "text/markdown", "text": text}]}))
            .map(ReadResourceResponse::Complete)
    }
}
