use super::*;

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Size {
    Small,
    Large,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Item {
    name: Text,
    size: Option<Size>,
    count: Option<Whole<u32, 1, 9>>,
    #[serde(default)]
    is_gift: bool,
    raw: Option<Value>,
}

#[derive(Deserialize)]
struct Order {
    items: Vec<Item>,
}

fn item(text: &str) -> Result<Item, String> {
    let order = read::<Order>(&parse_object(&format!(r#"{{"ITEMS":[{text}]}}"#))?);
    Ok(order.map_err(|mistake| mistake.to_string())?.items.remove(0))
}

#[test]
fn letter_case_quotes_and_spaces_are_forgiven() {
    for count in ["3", "3.0", "\" 3 \""] {
        let text = format!(r#"{{"NAME":" a ","name":" a ","Size":" LARGE","count":{count},"isgift":"True"}}"#);
        let Item { name, size, count, is_gift, .. } = item(&text).unwrap();
        assert_eq!((&*name.0, size, count.unwrap().0, is_gift), ("a", Some(Size::Large), 3, true));
    }
}

#[test]
fn null_is_absent_and_a_raw_value_is_left_as_written() {
    let Item { size, is_gift, raw, .. } = item(r#"{"name":"a","size":null,"isGift":null,"raw":{"A":" b"}}"#).unwrap();
    assert_eq!((size, is_gift, raw), (None, false, Some(json!({ "A": " b" }))));
}

#[test]
fn a_mistake_names_its_key_and_what_is_valid() {
    let cases = [
        (r#"{"name":null}"#, r#""items[0].name" is missing"#),
        (r#"{"name":" "}"#, r#""items[0].name" must not be blank"#),
        (r#"{"name":7}"#, r#""items[0].name" must be text, not 7"#),
        (r#"{"name":"a","NAME":"b"}"#, r#""items[0].name" is given more than once: keep one"#),
        (r#"{"size":null,"SIZE":"small"}"#, r#""items[0].size" is given more than once: keep one"#),
        (r#"{"nam":null}"#, r#""items[0].nam" is not a known key (known: name, size, count, isGift, raw)"#),
        (r#"{"size":"huge"}"#, r#""items[0].size" must be small or large, not "huge""#),
        (r#"{"count":3.5}"#, r#""items[0].count" must be a whole number, not 3.5"#),
        (
            r#"{"count":111111111111111111}"#,
            r#""items[0].count" must be a whole number from 1 to 9, not 111111111111111111"#,
        ),
        (r#"{"count":-1}"#, r#""items[0].count" must be a whole number from 1 to 9, not -1"#),
        (r#"["a"]"#, r#""items[0]" must be an object, not ["a"]"#),
    ];
    for (text, mistake) in cases {
        assert_eq!(item(text).err().as_deref(), Some(mistake));
    }
}

#[test]
fn a_mistake_quotes_little_and_nothing_that_steers_a_terminal() {
    let hostile = format!("\x1b[31m\u{202e}\n{}", "x".repeat(10_000));
    for input in [json!({ &hostile: 1 }), json!({ "size": hostile })] {
        let mistake = item(&input.to_string()).err().unwrap();
        assert!(mistake.len() < 250 && !mistake.contains(['\x1b', '\u{202e}', '\n']), "{mistake:?}");
    }
}

#[test]
fn a_key_may_stand_twice_only_with_the_same_value() {
    assert!(parse_object(r#"{"a":{"b":[1],"c":null},"a":{"c":null,"b":[1]}}"#).is_ok());
    for (first, second) in [("[1,2]", "[2,1]"), ("[]", "{}"), ("null", "\"null\""), ("1", "\"1\"")] {
        let problem = parse_object(&format!(r#"{{"a":{first},"a":{second}}}"#)).unwrap_err();
        assert!(problem.starts_with("has the key \"a\" twice at line 1"), "{problem}");
    }
}

#[test]
fn text_that_is_no_json_is_quoted_where_it_goes_wrong() {
    assert_eq!(
        parse_object("{\n  // 加 later\n}").unwrap_err(),
        "is not valid JSON, which allows no comment, code fence or trailing comma \
         (key must be a string at line 2 column 3, before: // 加 later)"
    );
    assert_eq!(parse_object("\r\n").unwrap_err(), "is empty");
}

#[test]
fn nesting_is_allowed_up_to_the_limit_and_brackets_in_text_do_not_count() {
    let nested = |depth| parse_object(&format!("{}0{}", r#"{"\"[":"#.repeat(depth), "}".repeat(depth)));
    assert!(nested(128).is_ok());
    assert_eq!(nested(129), Err("is nested deeper than the limit of 128 levels".into()));
}
