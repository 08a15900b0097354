//! Serves routes from a thread of their own, so that no client can stall or change a run.

use std::io;
use std::net::{IpAddr, SocketAddr, TcpListener};
use std::thread::{self, JoinHandle};

use axum::Router;
use axum::http::HeaderMap;
use axum::http::header::HOST;
use axum::http::uri::Authority;
use tokio::sync::oneshot;

use crate::Error;

/// A running server. It stops when this is dropped.
pub(crate) struct Server {
    pub(crate) address: SocketAddr,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
    /// A second descriptor of the listening socket, with which to shut it down.
    #[cfg(unix)]
    listener: TcpListener,
}

impl Server {
    /// `routes` is told the address, which has a port even if port 0 was asked for.
    pub(super) fn start(
        address: SocketAddr,
        routes: impl FnOnce(SocketAddr) -> Router,
    ) -> Result<Self, Error> {
        Self::try_start(address, routes).map_err(|error| {
            let hint =
                if error.kind() == io::ErrorKind::AddrInUse { " (port 0 picks a free one)" } else { "" };
            Error::System(format!("listen on {address}{hint}"), error)
        })
    }

    fn try_start(address: SocketAddr, routes: impl FnOnce(SocketAddr) -> Router) -> io::Result<Self> {
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        #[cfg(unix)]
        let listener_copy = listener.try_clone()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
        let (routes, (stop, stopped)) = (routes(address), oneshot::channel());
        let thread = thread::Builder::new().name("server".to_owned()).spawn(move || {
            // Open connections are dropped rather than waited for: a slow client must not hold up the exit.
            runtime.spawn(
                axum::serve(listener, routes.into_make_service_with_connect_info::<SocketAddr>())
                    .into_future(),
            );
            let _ = runtime.block_on(stopped);
        })?;
        Ok(Self {
            address,
            running: Some((stop, thread)),
            #[cfg(unix)]
            listener: listener_copy,
        })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
        // Closing the socket would not free the port while a forked child has a copy of the descriptor.
        #[cfg(unix)]
        let _ = rustix::net::shutdown(&self.listener, rustix::net::Shutdown::Both);
    }
}

/// Whether the `Host` header names the server at `address` by that address or as `localhost`.
///
/// Any other name may be one that another site has pointed here, to read the pages through DNS rebinding. The port is
/// not compared, since a tunnel or a container may map it.
pub(super) fn is_own_host(headers: &HeaderMap, address: SocketAddr) -> bool {
    let Some(authority) = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok()) else {
        return false;
    };
    let is_own_ip = |ip: IpAddr| ip == address.ip() || ip.is_loopback() || address.ip().is_unspecified();
    authority.host().eq_ignore_ascii_case("localhost")
        || authority.host().trim_matches(['[', ']']).parse().is_ok_and(is_own_ip)
}
