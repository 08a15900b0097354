//! What `--listen` serves: `/metrics`, and the live view at `/`.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{ConnectInfo, Query, Request, State};
use axum::http::header::{CONTENT_TYPE, USER_AGENT};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;

use super::server::{Server, is_own_host};
use super::visitors::{Program, Visitors};
use crate::Error;
use crate::export::html::{self, Choices, Conclusion};
use crate::export::metrics;
use crate::guard::Setup;
use crate::results::{LiveMetrics, Summary};

/// Prometheus 3 refuses a scrape without the version.
const TEXT_FORMAT: &str = "text/plain; version=0.0.4; charset=utf-8";
/// Prometheus sends it, and so do those that stand in for it, such as vmagent.
const SCRAPE_TIMEOUT: &str = "x-prometheus-scrape-timeout-seconds";
const PAGE_INTERVAL: Duration = Duration::from_secs(1);
const SCRIPT: &str = concat!(include_str!("idiomorph/idiomorph.min.js"), "\n", include_str!("live.js"));

pub(crate) struct Watch {
    pub(crate) server: Server,
    run: Arc<Run>,
}

struct Run {
    live: LiveMetrics,
    setup: Setup,
    title: String,
    visitors: Mutex<Visitors>,
    conclusion: OnceLock<Conclusion>,
}

impl Watch {
    pub(crate) fn start(
        address: SocketAddr,
        live: LiveMetrics,
        setup: Setup,
        title: String,
    ) -> Result<Self, Error> {
        let run =
            Arc::new(Run { live, setup, title, visitors: Mutex::default(), conclusion: OnceLock::new() });
        // Prometheus may scrape by any host name, and the metrics name no home or resident.
        let build_routes = |address| {
            let pages = Router::new().route("/", get(page)).route("/live", get(body));
            pages
                .layer(from_fn_with_state(address, require_own_host))
                .route("/metrics", get(scrape))
                .with_state(Arc::clone(&run))
        };
        Ok(Self { server: Server::start(address, build_routes)?, run })
    }

    /// Tells the page how the run has ended.
    pub(crate) fn conclude(&self, result: Result<&Summary, &Error>) {
        self.run.conclusion.get_or_init(|| Conclusion::of(result));
    }

    /// Whether any scraper or page has been coming and is due again, but has not come since `ended`.
    pub(crate) fn awaits_a_visit_since(&self, ended: Instant) -> bool {
        self.run.visitors().are_awaited(ended, Instant::now())
    }
}

impl Run {
    fn body(&self, choices: &Choices) -> maud::Html {
        // Read first, so that a page that is told of the end has the last figures too.
        let conclusion = self.conclusion.get();
        html::live(&self.live.view(choices.home), choices, &self.setup, &self.title, conclusion)
    }

    fn visitors(&self) -> MutexGuard<'_, Visitors> {
        self.visitors.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn require_own_host(State(address): State<SocketAddr>, request: Request, next: Next) -> Response {
    if is_own_host(request.headers(), address) {
        return next.run(request).await;
    }
    (StatusCode::FORBIDDEN, "Open this page by the server's IP address, or as localhost.\n").into_response()
}

async fn scrape(
    State(run): State<Arc<Run>>,
    ConnectInfo(address): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
) -> impl IntoResponse {
    let agent = headers.get(USER_AGENT).map(|agent| agent.as_bytes().to_vec()).unwrap_or_default();
    let timeout = headers.get(SCRAPE_TIMEOUT).and_then(|it| it.to_str().ok()?.parse::<f64>().ok());
    if timeout.is_some() || agent.starts_with(b"Prometheus") {
        let least_interval =
            timeout.and_then(|it| Duration::try_from_secs_f64(it.min(1e6)).ok()).unwrap_or_default();
        run.visitors().note(address, Program { agent, least_interval }, None, Instant::now());
    }
    let figures = || ([(CONTENT_TYPE, TEXT_FORMAT)], metrics(&run.live.status(), &run.setup));
    run.live.has_begun().then(figures).ok_or((StatusCode::SERVICE_UNAVAILABLE, "The run is starting.\n"))
}

async fn page(State(run): State<Arc<Run>>) -> Html<String> {
    Html(html::page(&run.title, &run.body(&Choices::default()), SCRIPT))
}

async fn body(
    State(run): State<Arc<Run>>,
    ConnectInfo(address): ConnectInfo<SocketAddr>,
    Query(choices): Query<Choices>,
) -> Html<String> {
    let page = Program { agent: Vec::new(), least_interval: PAGE_INTERVAL };
    run.visitors().note(address, page, Some(PAGE_INTERVAL), Instant::now());
    Html(run.body(&choices).into_string())
}
