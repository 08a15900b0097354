//! The scenario editor's server: its files, and the check that every request comes from its own page.

mod api;
mod folder;
mod listing;
mod running;

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path as Route, Request, State};
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, HOST, ORIGIN};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};

use self::api::Studio;
use self::folder::Folder;
use super::server::{Server, is_own_host};
use crate::Error;
use crate::export::html::{CHARTS, STYLE};
use crate::learn::LearnerSpec;

const MAX_REQUEST_BYTES: usize = 16 << 20;
const POLICY: &str =
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; frame-ancestors 'none'";
const SCRIPT: &str = "text/javascript; charset=utf-8";
const FILES: [(&str, &str, &str); 4] = [
    ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/style.css", "text/css", STYLE),
    ("/studio.css", "text/css", include_str!("page/studio.css")),
    ("/charts.js", SCRIPT, CHARTS),
];

macro_rules! modules {
    ($($name:literal),+) => { [$((concat!("/", $name, ".js"), SCRIPT, include_str!(concat!("page/", $name, ".js")))),+] };
}

/// Serves the editor for the scenarios in `folder`. Of learners in other processes, only `commands` can be run.
pub(crate) fn studio(
    address: SocketAddr,
    folder: &Path,
    commands: Vec<LearnerSpec>,
) -> Result<Server, Error> {
    let studio = Arc::new(Studio { folder: Folder::open(folder)?, commands });
    let mut routes = Router::new().route("/api/{call}", post(call)).with_state(studio);
    let modules = modules!(
        "bar",
        "board",
        "component-dialog",
        "components",
        "cycle-card",
        "cycles",
        "dialog",
        "drag",
        "fields",
        "files",
        "link-lists",
        "links",
        "main",
        "outcome",
        "palette",
        "preact/preact",
        "problems",
        "running",
        "server",
        "store",
        "strip",
        "timeline",
        "timeline-forms"
    );
    for (path, kind, text) in FILES.into_iter().chain(modules) {
        routes = routes.route(path, get(move || std::future::ready(([(CONTENT_TYPE, kind)], text))));
    }
    Server::start(address, |address| {
        routes.layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES)).layer(from_fn_with_state(address, admit))
    })
}

async fn admit(State(address): State<SocketAddr>, request: Request, next: Next) -> Response {
    if !is_from_its_own_page(&request, address) {
        return (
            StatusCode::FORBIDDEN,
            format!("The editor answers only its own page, at http://{address}/\n"),
        )
            .into_response();
    }
    let mut response = next.run(request).await;
    response.headers_mut().insert(CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
    response
}

/// Another site must not reach the editor through the user's browser, even under a name that it points at this address.
fn is_from_its_own_page(request: &Request, address: SocketAddr) -> bool {
    let header =
        |name| request.headers().get(name).map(|value: &HeaderValue| value.to_str().unwrap_or_default());
    let host = header(HOST).unwrap_or_default();
    is_own_host(request.headers(), address)
        && header(ORIGIN).is_none_or(|origin| origin.strip_prefix("http://") == Some(host))
        // A form cannot send this type, and another site's script cannot without asking first.
        && (request.method() == Method::GET || header(CONTENT_TYPE).is_some_and(|it| it.starts_with("application/json")))
}

async fn call(
    State(studio): State<Arc<Studio>>,
    Route(call): Route<String>,
    body: Bytes,
) -> impl IntoResponse {
    let (status, answer) = match tokio::task::spawn_blocking(move || studio.answer(&call, &body)).await {
        Ok(Ok(answer)) => (StatusCode::OK, answer),
        Ok(Err(error)) => (StatusCode::BAD_REQUEST, serde_json::json!({"error": error.to_string()})),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, serde_json::json!({"error": error.to_string()})),
    };
    (status, [(CONTENT_TYPE, "application/json")], answer.to_string())
}
