//! The web page's side of HTTP: logging in and out, and handing a request to `lorebook-web`.

use hyper::Method;
use hyper::header::{self, AUTHORIZATION};
use lorebook_api::{Code, Error, Role, Surface};
use lorebook_core::access::Purpose;
use lorebook_engine::COOKIE_DAYS;

use super::exchange::Exchange;
use super::once::Once;
use super::origin;
use super::reply::{self, Refusal, Response};

const NOT_LOGGED_IN: &str = "You are not logged in.";

pub async fn respond(exchange: &mut Exchange) -> Result<Response, Refusal> {
    let (path, is_post) = (exchange.head.uri.path().to_owned(), exchange.head.method == Method::POST);
    if let Some(asset) = lorebook_web::asset(&path).filter(|_| !is_post) {
        let mut response = convert(asset);
        reply::set_header(&mut response, header::CACHE_CONTROL, "public, max-age=31536000, immutable");
        return Ok(response);
    }
    match (path.as_str(), &exchange.head.method) {
        // Not on HEAD, with which a link's preview would use the link up.
        ("/login", &Method::GET) => log_in(exchange).await,
        ("/logout", &Method::POST) => log_out(exchange).await,
        _ => show(exchange, path, is_post).await,
    }
}

pub fn ask_to_log_in(error: &Error) -> Response {
    let problem = Some(error.message.as_str()).filter(|message| *message != NOT_LOGGED_IN);
    let mut response = convert(lorebook_web::login_page(problem));
    reply::set_status(&mut response, error.code.http_status());
    response
}

async fn show(exchange: &mut Exchange, path: String, is_post: bool) -> Result<Response, Refusal> {
    let caller = match cookie(exchange) {
        _ if exchange.head.headers.contains_key(AUTHORIZATION) => exchange.bearer().await?,
        Some(cookie) => exchange.admit(cookie, Purpose::Cookie).await.map_err(saying("Your login has ended."))?,
        None => return Err(unauthorized(NOT_LOGGED_IN)),
    };
    let (query, body) = (exchange.head.uri.query().unwrap_or_default().to_owned(), exchange.body().await?);
    let now = exchange.shared.clock.now();
    // Anyone else could cite a path to learn what is on this disk.
    let is_operator = caller.member() == exchange.shared.operator.member()
        && caller.token().is_none_or(|token| token.role == Role::Admin);
    let workspace = exchange.shared.workspace.clone().filter(|_| is_operator);
    let checkouts = exchange.shared.checkouts.clone();
    let draw = move || {
        let (workspace, checkouts) = (workspace.as_ref(), &*checkouts);
        let request =
            lorebook_web::Request { is_post, path: &path, query: &query, body: &body, now, workspace, checkouts };
        let caller = caller.through(Surface::Web);
        Ok(match Once::of(&caller, &path, &body) {
            Some(once) => lorebook_web::respond(&once, &request),
            None => lorebook_web::respond(&caller, &request),
        })
    };
    Ok(convert(exchange.work(draw).await?))
}

async fn log_in(exchange: &mut Exchange) -> Result<Response, Refusal> {
    let code = exchange.parameter("code").ok_or_else(|| unauthorized(NOT_LOGGED_IN))?;
    let operator = exchange.shared.operator.clone();
    let redeemed = exchange.work(move || operator.redeem(&code)).await.map_err(Refusal::from);
    let secret = redeemed.map_err(saying("That link has been used, or is too old."))?;
    Ok(go_home(exchange, &secret, COOKIE_DAYS * 24 * 60 * 60))
}

async fn log_out(exchange: &mut Exchange) -> Result<Response, Refusal> {
    let (operator, cookie) = (exchange.shared.operator.clone(), cookie(exchange).unwrap_or_default());
    match exchange.work(move || operator.log_out(&cookie)).await {
        Err(error) if error.code != Code::Unauthorized => Err(error.into()),
        _ => Ok(go_home(exchange, "", 0)),
    }
}

/// A redirect to the first page, which sets the cookie to `secret` for `seconds`.
fn go_home(exchange: &Exchange, secret: &str, seconds: usize) -> Response {
    let secure = if origin::is_secure(&exchange.head, &exchange.shared.public_urls) { "; Secure" } else { "" };
    // `Strict` would be withheld after a link on another site. A GET changes nothing, and `origin` checks each POST.
    let cookie =
        format!("{}={secret}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}", cookie_name(exchange));
    let mut response = reply::with_type("text/plain", "");
    reply::set_status(&mut response, 303);
    reply::set_header(&mut response, header::LOCATION, "/");
    reply::set_header(&mut response, header::SET_COOKIE, &cookie);
    response
}

/// A browser keeps one set of cookies for all of a host's ports, so two servers on it need two names.
fn cookie_name(exchange: &Exchange) -> String {
    let port = exchange.header(header::HOST).and_then(|host| host.rsplit_once(':')?.1.parse::<u16>().ok());
    port.map_or("lorebook".to_owned(), |port| format!("lorebook-{port}"))
}

fn cookie(exchange: &Exchange) -> Option<String> {
    let (name, headers) = (cookie_name(exchange), exchange.head.headers.get_all(header::COOKIE));
    // Another program on this host may have set one that is not ASCII.
    let headers: Vec<_> = headers.iter().map(|header| String::from_utf8_lossy(header.as_bytes())).collect();
    let mut pairs = headers.iter().flat_map(|header| header.split(';')).filter_map(|pair| pair.trim().split_once('='));
    pairs.find(|(key, _)| *key == name).map(|(_, secret)| secret.to_owned())
}

fn unauthorized(message: &str) -> Refusal {
    Error::new(Code::Unauthorized, message, "Open the link that `lorebook token link` prints.").into()
}

/// Rewords the refusal of a token for someone who has never seen one.
fn saying(message: &str) -> impl FnOnce(Refusal) -> Refusal {
    move |refusal| if refusal.error.code == Code::Unauthorized { unauthorized(message) } else { refusal }
}

fn convert(page: lorebook_web::Response) -> Response {
    let mut response = reply::with_type(page.content_type, page.body);
    reply::set_status(&mut response, page.status);
    if let Some(location) = page.location {
        reply::set_header(&mut response, header::LOCATION, &location);
    }
    response
}
