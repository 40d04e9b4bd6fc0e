use crate::{PATIENT, expect};

#[test]
fn numbers_are_exact_and_overflow_is_empty() {
    expect(
        PATIENT,
        "
        0.1 + 0.2 = 0.3 => true
        0.1 + 0.2 = 0.30000000000000004 => false
        1.50 + 1 => 2.50
        1 / 8 => 0.125
        1 / 0 =>
        2147483646 + 1 => 2147483647
        2147483647 + 1 =>
        2147483647L + 1 => 2147483648
        -2147483648 is Integer => true
        2147483648 is Integer => false
        -7 div 2 => -3
        -7 mod 2 => -1
        1.5.round() => 2
        (-1.5).round() => -2
        1.5.round(-1) => error: the precision
        1000.log(10) => 3
        1000.log(1) =>
        0.log(10) => error: the input and the base
        1.exp().round(12) => 2.718281828459
        10.ln().exp().round(12) = 10 => true
        1000.exp() =>
        2.sqrt().round(15) => 1.414213562373095
        0.ln() =>
        9.power(0.5) => 3
        2.power(-2) => 0.25
        2.power(31) =>
        (1 | 2.5 | 4).sum() => 7.5
        (1 | 'a').sum() => error: `+` does not apply
        (1 | 2 | 6).avg() | (3 | 1 | 2).min() | (3 | 9).max() => 3,1,9
        'a'.abs() => error: the input of abs() must be a number
    ",
    );
}

#[test]
fn dates_keep_precision_and_zone() {
    expect(
        PATIENT,
        r#"
        @2020-01-31 + 1 month => "2020-02-29"
        @2020-02-29 + 1 year => "2021-02-28"
        @2014 + 23 months => "2015"
        @2014 + 24 months => "2016"
        @2016 + 365 days => "2017"
        @2014-01-01 + 47 hours => "2014-01-02"
        @2014-01-01 - 23 hours => "2014-01-01"
        @9999-12-31 + 1 day => error: the result is outside
        @2014 + 99999999999999999999 days => error: the result is outside
        @T10:00 + 1 day => error: 1 day cannot be added
        @T23:59:59.5 + 750 'ms' => "00:00:00.250"
        @2020-01-01T00:30:00+01:00 = @2019-12-31T23:30:00Z => true
        @2020-01-01T00:30:00+01:00 = @2020-01-01T00:30:00Z => false
        @2020-01-01T10:00:00Z < @2020-01-03T10:00:00 => true
        @2020-01-01T10:00:00Z < @2020-01-01T11:00:00 =>
        @2020-01 < @2020-02-01 => true
        @2020-02 < @2020-02-02 =>
        @2020 < @T10 => error: Date cannot be compared with Time
        @2016-12-31T23:59:60Z.toString() => "2016-12-31T23:59:60Z"
        '2023-02-28'.convertsToDate() => true
        '2023-02-29'.convertsToDate() => false
        @2020-02.highBoundary() => "2020-02-29"
        @2020-02.highBoundary(7) =>
        @2020-02T.lowBoundary() => "2020-02-01T00:00:00.000+14:00"
        @2014-01-01T08.highBoundary(17) => "2014-01-01T08:59:59.999-12:00"
        @2020-02-03T04:05+05:30.select(monthOf() | minuteOf() | timezoneOffsetOf()) => 2,5,5.5
        @2020.monthOf() =>
    "#,
    );
}

#[test]
fn quantities_convert_between_units() {
    expect(
        PATIENT,
        r#"
        1 '[in_i]' = 2.54 'cm' => true
        1 '[in_i]' = 2.55 'cm' => false
        1 'cm' = 1 's' =>
        37 'Cel' = 98.6 '[degF]' => true
        37 'Cel' > 99 '[degF]' => false
        1 'mol/L' = 1000 'mmol/L' => true
        60 '/min' = 1 '/s' => true
        1 'm' + 5 'cm' => "105 'cm'"
        1 'm' + 5 'g' =>
        2 'mg' * 3 => "6 'mg'"
        6 'g' / 2 'm/s' => "3 'g.s/m'"
        3 'cm' * 12 'cm2' => "36 'cm3'"
        60 / 1 's' => "60 '/s'"
        6 'g' / 2 '{dose}/d' => "3 'g/({dose}/d)'"
        2 days * 3 => "6 days"
        2 days * 3 'm' =>
        60 's' + 2 minutes => "180 seconds"
        1 year + 1 year => "2 year"
        1 year + 1 month =>
        1 'Cel' + 1 'Cel' =>
        182.5 days.toQuantity('a') => "0.5 'a'"
        365.25 'd'.toQuantity('year') => "1 year"
        6 'g' / 0 =>
        1 year = 12 months => true
        1 year = 1 'a' =>
        1 year ~ 1 'a' => true
        1 year ~ 2 'a' => false
        1500 'g'.toQuantity('kg') => "1.5 'kg'"
        1500 'g'.convertsToQuantity('m') => false
        (1 'kg' | 1000 'g' | 1 'g').count() => 2
    "#,
    );
}

#[test]
fn strings_count_characters() {
    expect(
        PATIENT,
        r#"
        'née'.length() => 3
        'née née'.indexOf('e') | 'née née'.lastIndexOf('e') | 'née'.indexOf('x') => 2,6,-1
        'née'.substring(1, 1) => "é"
        'née'.substring(3) =>
        'née'.substring(1, -1) => ""
        'né'.toChars() => "n","é"
        '\ud83d\ude00'.length() => 1
        'a b' ~ 'A\tB' => true
        'a b' ~ 'ab' => false
        'a,,b'.split(',') => "a","","b"
        {}.join(',') =>
        (1 | 2).join() => error: the input of join() must be a string
        ('a' | 'b').upper() => error: the input of upper() must be a single item
        'ab'.matches('a(?=b)') => true
        'ac'.matches('a(?=b)') => false
        'AB'.matches('ab', 'i') => true
        'ab'.matchesFull('a|ab') => true
        'abc'.matchesFull('a|ab') => false
        ('a' | 'b').select('a'.matches($this)) => true,false
        '('.select(matches($this)) => error: the regular expression is not valid
        '1/2'.replaceMatches('(?<a>\\d)/(\\d)', '$2x${a}') => "2x1"
        'é'.encode('base64').decode('base64') => "é"
        '!'.decode('base64') =>
        'a'.encode('rot13') => error: encode() knows
        '&eacute;&#65;'.unescape('html') => "éA"
        '<p>Hi</p>'.htmlChecks() => true
        '<p onclick="x">Hi</p>'.htmlChecks() => false
        '<a href="javascript:x">Hi</a>'.htmlChecks() => false
        '<p> </p>'.htmlChecks() => false
        '<p>Hi'.htmlChecks() => false
    "#,
    );
}

#[test]
fn large_sets_agree_with_equality() {
    let filler = "'bcdefghijk'.toChars()";
    let twins = [
        ("1", "1.00", "1.01"),
        ("1", "1 '1'", "1 'm'"),
        ("1 'kg'", "1000 'g'", "1 'g'"),
        ("1 year", "12 months", "1 'a'"),
        ("@2020-01-01T01:00:00+01:00", "@2020-01-01T00:00:00.000Z", "@2020-01-01T00:00Z"),
        ("birthDate", "'1980-02-29'", "'1980-02'"),
        ("name[0]", "name[1]", "name[2]"),
    ];
    for (item, same, other) in twins {
        expect(
            PATIENT,
            &format!(
                "
            ({filler} | {item} | {same}).count() => 11
            ({filler} | {item} | {other}).count() => 12
        "
            ),
        );
    }
}

#[test]
fn logic_sorting_and_variables() {
    expect(
        PATIENT,
        r#"
        false and (1 | 2) => false
        true and (1 | 2) => error: an operand of `and` must be a single item
        {} implies true => true
        {} implies false =>
        ('b' | 'c' | 'a').sort($this desc) => "c","b","a"
        ('bb' | 'c' | 'a').sort(length(), -$this) => "c","a","bb"
        (@2020-02 | @2020 | @2019-12-31).sort() => "2019-12-31","2020","2020-02"
        (1 | 2 | 3).sort(iif($this != 2, $this) desc) => 3,1,2
        (1 | 2 | 3).sort(-iif($this != 2, $this)) => 2,3,1
        (2 | 1).sort($this, 3 | 4) => 1,2
        (2 | 1).sort(0, 3 | 4) => error: a key of sort() must be a single item
        (1 | 'a').sort() => error: sort() cannot order
        coalesce(photo, gender, id) => "female"
        coalesce(photo) =>
        (1 | 2).select(defineVariable('n', $this * 2).select(%n) + $index) => 2,5
        defineVariable('n', 1).id = %n => error: there is no variable %n
        $index => error: $index exists only
        $total => error: $total exists only
    "#,
    );
}
