//! Every credential here is made up, and tokens are joined at run time so that no scanner mistakes them for real.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{MASK, find, mask};

const BODY: &str = "q7Zr2Lm9Xw4Tb8Kd1Vn6Hs3Jf5Gc0PyAe2Ui";

/// `template` holds `@@` where the secret goes. Exactly that much must be masked.
#[track_caller]
fn assert_masks(template: &str, secret: &str) {
    let text = template.replace("@@", secret);
    assert!(find(&text).is_some(), "nothing found in {text:?}");
    assert_eq!(mask(&text), (template.replace("@@", MASK).into(), 1));
}

#[test]
fn provider_tokens_are_masked_whole() {
    for prefix in [
        "sk-",
        "sk-ant-api03-",
        "ghp_",
        "github_pat_",
        "glpat-",
        "xoxb-",
        "sk_live_",
        "AIza",
        "npm_",
        "hf_",
        "SG.",
        "lbk_1_",
    ] {
        for template in ["@@", "use @@.", r#"{"log":"line\n@@"}"#, "密钥@@。"] {
            assert_masks(template, &format!("{prefix}{BODY}"));
        }
    }
    assert_masks("id @@,", &format!("AKIA{}", BODY[..16].to_uppercase()));
    assert_masks("cookie @@; next", &format!("eyJ{BODY}.eyJ{BODY}.{BODY}"));
    assert_masks("cut off: @@", &format!("eyJ{BODY}.eyJ{BODY}"));
}

#[test]
fn private_keys_are_masked_even_when_cut_off() {
    let [begin, end] = ["BEGIN", "END"].map(|edge| format!("-----{edge} RSA PRIVATE KEY-----"));
    for gap in ["\n", "\r\n", "\\n", " ", "\n    ", "\n  12\t"] {
        assert_masks("key: @@ and so on", &[&begin, BODY, BODY, "Qw==", &end].join(gap));
        assert_masks("@@\n\nWhy does it fail?", &[&begin, BODY, BODY].join(gap));
    }
    for prefix in ["web-1  | ", "2026-03-01T09:00:00.1234567Z ", "-"] {
        assert_masks("@@\nWhy?", &[&begin, BODY, BODY, "Qw==", &end].join(&format!("\n{prefix}")));
    }
    assert_masks("@@", &[&begin, "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0A1B", "", BODY, &end].join("\n"));
    assert_eq!(find(&format!("{begin}\n{BODY}")), Some("a private key"));
    assert_eq!(find(&format!("The file starts with {begin} and is kept in the vault.")), None);
}

#[test]
fn named_values_are_masked() {
    for template in [
        "export DB_PASSWORD=@@",
        "PGPASSWORD=@@ psql -h db",
        "DB_PASS='@@'\r\nPORT=1",
        "password: @@\nuser: app",
        r#"{"clientSecret": "@@", "id": 3}"#,
        r#"{\"api_key\":\"@@\"}"#,
        "config['password'] = '@@'",
        "connect(user=u, password=\"@@\")",
        "login --password @@ --verbose",
        "login --api-key=@@",
        "Server=db;Password=@@;User Id=sa",
        "https://host/path?access_token=@@&page=2",
        "//registry.test/:_authToken=@@",
        "postgres://app:@@@db.internal:5432/shop",
        "redis://:@@@cache",
        "curl -H 'Authorization: Bearer @@' host",
        r#"{"Authorization": "Basic @@"}"#,
        "X-Api-Key: @@",
        "curl -s -u admin:@@ host",
        "The staging password is @@.",
        "mysql -h db -u root -p@@ shop",
        "sshpass -p '@@' ssh -p 2222 host",
        "docker login -u ci -p @@ registry.test",
        "redis-cli -h cache -a @@ ping",
        "/opt/tools/sqlcmd -S db -U sa -P \"@@\"",
        "Server=db;Uid=sa;Pwd=@@;",
        "<server><password>@@</password></server>",
        "- name: DB_PASSWORD\n  value: @@\n- name: PORT",
        "ENV DB_PASSWORD @@",
        "setx API_TOKEN \"@@\"",
        "CREATE USER app WITH PASSWORD '@@';",
        "ALTER USER 'app'@'%' IDENTIFIED BY '@@';",
        "machine host.test login ci password @@",
        "DB_PASSWORD_PROD=@@",
        "SMTP_PW=@@",
        "SSHPASS=@@ sshpass -e ssh host",
        "**Password:** @@",
        "| password | @@ |",
        "Passwort: @@",
        "密码：@@",
        "app:@@@tcp(db:3306)/shop",
        "aws configure set aws_secret_access_key @@",
        "gh secret set NAME --body @@",
        "echo @@ | docker login --password-stdin",
        "keytool -list -storepass @@",
        "htpasswd -b users app @@",
        "Cookie: theme=dark; sessionid=@@; lang=en",
    ] {
        assert_masks(template, "made-up-9931");
    }
    for template in [
        "OPENAI_KEY=@@",
        "SUPABASE_SERVICE_ROLE_KEY=@@",
        "TOKEN_2=@@",
        "SESSION_SALT=@@",
        "API Key: @@",
        "my API key is @@.",
        "the token for staging is `@@`",
        "https://@@@host/repo",
        "https://host/a?sv=1&sig=@@",
        "https://host/a?key=@@&page=2",
    ] {
        assert_masks(template, &BODY[..20]);
    }
    for password in ["kT9(x2Lq!vB7", "Winter.Is.Coming7", "[p'8\\\"Qz3x"] {
        assert_masks("DB_PASSWORD=@@", password);
    }
    assert_masks("my password is: @@", "Winter.Is.Coming7");
    assert_masks("try @@ instead", BODY);
    for number in ["4111 1111 1111 1111", "378282246310005", "078-05-1120", "DE89 3704 0044 0532 0130 00"] {
        assert_masks("7,Lee,@@,paid", number);
    }
    assert_masks("DB_PASSWORD=@@", "swordfish");
    assert_masks("  password: @@", "swordfish");
    assert_masks("passphrase = \"@@\"", r#"four \"odd\" wörds here"#);
    assert_masks("mysql://root:@@@db/shop", "p/@ssw0rd");
    assert_masks("API_TOKEN=@@ next", &BODY.repeat(40));
}

#[test]
fn what_only_resembles_a_secret_is_kept() {
    for text in [
        "fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "request 123e4567-e89b-12d3-a456-426614174000 failed",
        "export DB_PASSWORD=$DB_PASSWORD API_KEY=\"${API_KEY}\" TOKEN=$(gh auth token)",
        "API_KEY=<your key> SECRET=... PASSWORD=**** TOKEN=your-token-here OPENAI_API_KEY=sk-...",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "let token = next_token(); password = self.password; secret = os.environ[\"SECRET\"]",
        "connect(password=db_pw, token=token)",
        "struct Login {\n    password: String,\n    token: Option<String>,\n    secret: SecretBox,\n}",
        "if password == other1234 { Token::Ident2 }",
        "Passwords are hashed with argon2. The password is stored in the vault; the password is sha256-hashed.",
        "Reset the password: open the settings page. Use --password to give one.",
        "max_tokens=4096 token_count=123456789 PWD=/home/app OLD_PWD=/tmp sort_key=created_at2",
        "DB_PASSWORD_FILE=/run/secrets/db PRIVATE_KEY=~/.ssh/id_ed25519 PASSWORD= make",
        "postgres://user:password@localhost/db https://host:8080/@scope/pkg ssh://git@host:22/repo",
        "Authorization: Bearer $TOKEN and Authorization: Bearer <token>; Bearer authentication",
        "sk-learn-compatible-estimator-interface npm_config_registry_for_the_whole_workspace_x",
        "docker run -u 1000:1000 image",
        "password: SecretStr",
        "self.password=new_value",
        "secret: tls-cert",
        r#"{"key": "3f2b8c1e-9d4a-4e7b-a1c5-6b0d2f8e7a93"}"#,
        "docker build --secret id=npmrc,src=.npmrc .",
        "Credentials: `C:/Users/dev/tool/credentials.json`",
        "GIT_SHA=9fceb02d0ae598e95dc970b74767f19372d61af8 at 1767000000000123, order 4111111111111112",
        "mysql -u root -p shop; mysql -p$DB_PASSWORD; mkdir -p build/login; docker run --name mongo -p 27017:27017",
        "Start mysql and run find . -print. After login run cargo test -p checkout, or cargo test --test login -p checkout",
        "Pass --password <password> and then </b>; a row is identified by 'slug'; session=abc12345 in the log",
        "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: db",
        "<password>${env.DB_PASSWORD}</password> ENV DB_PASSWORD $DB_PASSWORD, and the login form password field",
        r#"{"password": "Enter a password", "token": "ident"}"#,
    ] {
        assert_eq!(find(text), None, "{}", mask(text).0);
    }
}

#[test]
fn a_long_run_of_near_misses_hides_nothing_after_it() {
    for unit in ["sk-", "eyJa-", "token=", "password:", "://a:", "-----BEGIN PRIVATE KEY-----", "a"] {
        let text = format!("{}\n\n; DB_PASSWORD=made-up-9931", unit.repeat(2000));
        assert!(!mask(&text).0.contains("made-up"), "{unit}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn masked_text_holds_no_secret(parts in prop::collection::vec(prop::sample::select(vec![
        "password", "TOKEN", "Authorization", "Bearer ", "=", ": ", ":", " is ", "\"", "'", "\\", "\\n", "\n", " ", "://", "@",
        "sk-", "eyJ", ".", "-----BEGIN PRIVATE KEY-----", "-----END ", "-----", "curl -u ", "é", "密", "&", "x1", BODY, MASK,
    ]), 0..24)) {
        let text = parts.concat();
        let (masked, count) = mask(&text);
        prop_assert_eq!(find(&masked), None);
        prop_assert_eq!(count > 0, find(&text).is_some());
        prop_assert_eq!(count == 0, masked == text);
    }
}
