use super::names::is_secret;
use super::*;

const LINE: &str = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7made0up0key0";

fn key(line_end: &str) -> String {
    ["-----BEGIN RSA PRIVATE KEY-----", LINE, LINE, "dGhlIGVuZA==", "-----END RSA PRIVATE KEY-----"].join(line_end)
}

fn masker() -> Masker {
    let variables = [
        ("A_TOKEN", "abc123"),
        ("B_KEY", "abc123gh"),
        ("PEM_SECRET", "line one\r\nline two\n"),
        ("PGPASSWORD", "shopfront"),
        ("JWT_SECRET", "password"),
        ("STRIPE_KEY", "made-up-and-long"),
        ("DATABASE_URL", "postgres://app:tr0ub4dor@db/app"),
    ];
    Masker::new(variables.into_iter().flat_map(|(name, value)| secrets_in_variable(name, value)))
}

#[test]
fn names_tell_secrets_from_their_near_misses() {
    for name in ["SERVICE_API_TOKEN", "PGPASSWORD", "OPENAI_API_KEY", "npm_config__authToken", "SECRET_KEY_BASE"] {
        assert!(is_secret(name), "{name}");
    }
    for name in ["PWD", "OLDPWD", "PATH", "SSH_AUTH_SOCK", "GIT_AUTHOR_NAME", "MAX_TOKENS", "TOKEN_FILE", "MONKEY"] {
        assert!(!is_secret(name), "{name}");
    }
}

#[test]
fn a_variable_opens_access_by_its_name_or_its_value() {
    let opening = [("TOKEN_FILE", "/t"), ("SSH_AUTH_SOCK", "/s"), ("DB", "mysql://db/app"), ("U", "https://a:b@c")];
    for (name, value) in opening {
        assert!(opens_access(name, value), "{name}");
    }
    for (name, value) in [("PATH", "/bin"), ("PWD", "/app"), ("API_URL", "https://a/b"), ("ENGINE", "postgres")] {
        assert!(!opens_access(name, value), "{name}");
    }
}

#[test]
fn credential_files_are_told_from_templates_and_code() {
    let credentials = ".env api/.env.local .ENV .env.bak .env~ prod.env .envrc id_rsa keys/id_ed25519_work tls.key a.p12 \
        .netrc .pgpass credentials.json .aws/config config/secrets.yml .secrets secrets/db.txt client_secret_1.json \
        prod.tfvars terraform.tfstate.backup .config/gh/hosts.yml id_ed25519 .env2 #.env# prod.env.bak env.local \
        .flaskenv credentials.json.bak terraform.tfvars.json";
    for path in credentials.split(' ').chain([".env copy", ".env copy 2", ".env (1)"]) {
        assert_eq!(Secrecy::of(path), Secrecy::Credential, "{path}");
    }
    for path in ".npmrc .npmrc.bak auth.json abi/Token.json config/database.yml secrets.sh api_key.txt".split(' ') {
        assert_eq!(Secrecy::of(path), Secrecy::Suspect, "{path}");
    }
    let ordinary = ".env.example .env.local.sample example.env .env.d.ts env.js .env/lib/site.py id_rsa.pub src/key.rs \
        credentials.py src/secrets/mod.rs secrets.md oauth.json keyboard.json .environment.rs .docker/Dockerfile \
        locales/en/auth.json chart/templates/secrets.yaml certs/public.key";
    for path in ordinary.split(' ') {
        assert!(Secrecy::of(path) <= Secrecy::Settings, "{path}");
    }
}

#[test]
fn a_private_key_needs_its_body() {
    for line_end in ["\n", "\r\n", "\\n", "\n    ", "\nProc-Type: 4,ENCRYPTED\n"] {
        assert!(holds_private_key(&key(line_end)), "{line_end:?}");
    }
    assert!(!holds_private_key("if (pem.startsWith('-----BEGIN PRIVATE KEY-----')) return parse(pem);"));
    assert!(!holds_private_key(&key("\n").replace("RSA PRIVATE", "PUBLIC")));
}

#[test]
fn a_command_loses_its_secrets_and_nothing_else() {
    let masker = Masker::default();
    for (command, masked) in [
        ("PGPASSWORD=x npm test", "PGPASSWORD=*** npm test"),
        ("export API_KEY='a b' && make", "export API_KEY='***' && make"),
        ("sh -c \"DB_PASS=pa$$ make\"", "sh -c \"DB_PASS=*** make\""),
        ("t --db=postgres://me:p@ss@db/app", "t --db=postgres://me:***@db/app"),
        ("t --password=a --api-key b -v", "t --password=*** --api-key *** -v"),
        ("PGPASSWORD='$uperS3cret!x' DB_PW='%k9fj2' t", "PGPASSWORD='***' DB_PW='***' t"),
        ("DBPASS=a api_key=b t 'Server=c;Pwd=d'", "DBPASS=*** api_key=*** t 'Server=c;Pwd=***'"),
        ("mysql -u a -pb && curl -u c:d -H 'X-Api-Key: e'", "mysql -u a -p*** && curl -u c:*** -H 'X-Api-Key: ***'"),
        ("t redis://:1a/b+c@host/0", "t redis://:***@host/0"),
        ("t -v --token abc", "t -v --token ***"),
        ("curl 'https://a/b?page=1&access_token=c&d=e'", "curl 'https://a/b?page=1&access_token=***&d=e'"),
        ("curl -H 'Authorization: Bearer 0123456789abcdefg'", "curl -H 'Authorization: Bearer ***'"),
        ("git clone https://ghp_0123456789abcdefghij@host/a", "git clone https://***@host/a"),
    ] {
        assert_eq!(masker.command(command), masked);
        assert_eq!(masker.command(masked), masked);
    }
    for command in [
        "TOKEN=$TOKEN SKIP_AUTH=1 PATH=bin:$PATH MAX_TOKENS=900 npm test",
        "TOKEN=\"a$(cat file)\" make",
        "SECRET_KEY=test TOKEN_TTL=3600 SORT_KEY=name PASS=12 API_KEY=<key> make",
        "mysql -p app; pytest -pxdist; curl -H 'Accept: a' http://localhost:80/@scope/a",
        "pytest --no-password tests --key name -k token=Comma",
        "git clone ssh://git@host:22/a && curl http://localhost:80?to=a@b.c",
    ] {
        assert_eq!(masker.command(command), command);
    }
}

#[test]
fn a_short_word_is_masked_in_output_alone_and_a_stock_word_nowhere() {
    let text = "shopfront takes password tr0ub4dor";
    assert_eq!(masker().output(text.as_bytes()), b"*** takes password ***");
    assert_eq!(masker().text(text), "shopfront takes password ***");
    assert_eq!(masker().code("a.js", text), text);
}

#[test]
fn in_code_a_long_secret_becomes_a_label() {
    for (code, masked) in [
        ("+pay('made-up-and-long');", "+pay('[secret: STRIPE_KEY]');"),
        ("const apiKey = \"sk_0123456789abcdef\";", "const apiKey = \"[secret: apiKey]\";"),
        ("DB = 'mysql://app:long-password@db'", "DB = 'mysql://app:[secret: DB]@db'"),
        ("open(mysql://app:long-password@db)", "open(mysql://app:[secret: a URL's password]@db)"),
    ] {
        assert_eq!(masker().code("a.js", code), masked);
    }
    for (name, code) in [
        ("POSTGRES_PASSWORD", "+  POSTGRES_PASSWORD: X\n"),
        ("password", "password = X\r\n"),
        ("apiKey", "const apiKey: string = \"X\";"),
        ("STRIPE_KEY", "const STRIPE_KEY: &'static str = \"X\";"),
        ("API_KEY", "os.environ[\"API_KEY\"] = \"X\""),
        ("api_key", "'api_key' => 'X',"),
    ] {
        let masked = masker().code("a", &code.replace('X', "q8Zt3LmW0vRb7NcY2kPd"));
        assert_eq!(masked, code.replace('X', &format!("[secret: {name}]")));
    }
    let label = "[secret: a private key]";
    let lines = ["-----BEGIN RSA PRIVATE KEY-----", label, label, label, "-----END RSA PRIVATE KEY-----"];
    assert_eq!(masker().code("a.js", &key("\n+")), lines.join("\n+"));
    assert_eq!(masker().code(".env", "-DB_PASS=x\n PORT=80"), "-DB_PASS=[secret: DB_PASS]\n PORT=80");
    for code in [
        "parse('http://user:pass@host'); `a://${user}:${thePasswordOfIt}@h`",
        "token = sha256Base64Encode(x); CACHE_KEY = 'user-profile-v2'; key = '000102030405060708090a0b'",
    ] {
        assert_eq!(masker().code("a.js", code), code);
    }
}

#[test]
fn the_end_of_a_key_is_masked_in_the_context_of_an_edit_below_it() {
    let hunk = |full: &str, last: &str| {
        let start = "diff --git a/tls.pem b/tls.pem\n--- a/tls.pem\n+++ b/tls.pem\n@@ -26,3 +26,4 @@";
        format!("{start} {full}\n {full}\n {last}\n -----END PRIVATE KEY-----\n+# Renew in May\n")
    };
    let label = "[secret: a private key]";
    assert_eq!(masker().code("tls.pem", &hunk(LINE, "dGhlIGVuZA==")), hunk(label, label));
}

#[test]
fn files_give_their_secrets_in_any_syntax() {
    let values = |path, text| {
        let mut values: Vec<String> = secrets_in_file(path, text).into_iter().map(|secret| secret.value).collect();
        values.sort();
        values.dedup();
        values
    };
    let dotenv =
        "NODE_ENV=development\r\n\r\nexport DB_PASS=\"a b\" # ours\r\nURL=redis://:pw@h\r\nSK=sk-0123456789abcdefghij";
    assert_eq!(values(".env", dotenv), ["a b", "pw", "sk-0123456789abcdefghij"]);
    assert_eq!(values(".netrc", "machine a login b password c\n"), ["c"]);
    assert_eq!(values("config.py", "token = read_token()\nDB_PASSWORD = 'a'\ntokenType = 'b'"), ["a"]);
    assert_eq!(values(".env", "SMTP_PW=a b c # ours\nA_KEY='(x9'\nB_KEY=${A_KEY}"), ["(x9", "a", "a b c"]);
    assert_eq!(values("api_key.txt", "q8Zt3LmW0vRb7NcY2kPd\n"), ["q8Zt3LmW0vRb7NcY2kPd"]);
    assert_eq!(values("auth.json", r#"{"resetPassword":"Reset","password":"パスワード","token":"t1"}"#), ["t1"]);
    assert_eq!(values("db.js", "module.exports={password:'a1'}"), ["a1"]);
    assert_eq!(values("settings.xml", "<id>a</id><password>b1</password>"), ["b1"]);
    assert_eq!(values("wp-config.php", "define( 'DB_PASSWORD', 'c1' );"), ["c1"]);
    assert_eq!(values(".pgpass", "db:5432:*:app:hunter2\r\n"), ["hunter2"]);
    assert_eq!(values("db.yml", "user: app\npassword: hunter2\nsortKey: createdAt\n"), ["hunter2"]);
    assert_eq!(values("a.json", r#"{"apiKey":"k1","jsonwebtoken":"^9.0.0","password":"Your password"}"#), ["k1"]);
}

#[test]
fn the_size_of_the_chunks_makes_no_difference() {
    let output = format!("aabc123gh abc123g\n  line two a://b:c@d\n{}\nabc abc123", key("\n"));
    let masked_key = key("\n").replace(LINE, MASK).replace("dGhlIGVuZA==", MASK);
    let masker = masker();
    for size in 1..=output.len() {
        let mut stream = Stream::new(&masker);
        let mut masked: Vec<u8> = output.as_bytes().chunks(size).flat_map(|chunk| stream.push(chunk)).collect();
        masked.extend(stream.finish());
        assert_eq!(String::from_utf8(masked).unwrap(), format!("a*** ***g\n  *** a://b:***@d\n{masked_key}\nabc ***"));
    }
}

#[test]
fn a_line_without_an_end_is_passed_on_masked() {
    let masker = masker();
    let mut stream = Stream::new(&masker);
    let output = "made-up-and-long.".repeat(40_000);
    let mut masked: Vec<u8> = output.as_bytes().chunks(1000).flat_map(|chunk| stream.push(chunk)).collect();
    assert!(!masked.is_empty());
    masked.extend(stream.finish());
    assert!(masked == "***.".repeat(40_000).as_bytes());
}

#[test]
fn colour_inside_a_secret_does_not_reveal_it() {
    assert_eq!(masker().printable(b"ab\x1b[31mc1\x1b[0m23!"), "***!");
}
