#include <stdlib.h>
#include <string.h>

#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "tests/unit/support.h"

/* In both, a tilde stands for a value that no earlier case has used. */
static void expect_hidden(const char *pattern, const char *expected)
{
    static unsigned count;
    AUTO_FREE char *value = xasprintf("s3cr%uet", count++);
    AUTO_FREE char *text = text_replace(pattern, "~", value);
    AUTO_FREE char *hidden = secrets_hide(text);
    assert_string_equal(hidden, expected);
    AUTO_FREE char *again = secrets_hide(hidden);
    assert_string_equal(again, expected);
}

TEST(secrets_are_known_by_what_stands_around_them)
{
    static const char *const cases[][2] = {
        {"a://x/ b://me:~@h/ c://:~@h",
         "a://x/ b://${URL_LOGIN?hidden}@h/ c://${URL_LOGIN?hidden}@h"},
        {"https://~@h/p", "https://${URL_LOGIN?hidden}@h/p"},
        {"amqp://me:a/~@b@h", "amqp://${URL_LOGIN?hidden}@b@h"},
        {"https://h/?a=1&access_token=~&b=2",
         "https://h/?a=1&access_token=${ACCESS_TOKEN?hidden}&b=2"},
        {"PGPASSWORD=~ psql; MY_KEY=plain x",
         "PGPASSWORD=${PGPASSWORD?hidden} psql; MY_KEY=${MY_KEY?hidden} x"},
        {"A_SECRET='~ and more' x", "A_SECRET='${A_SECRET?hidden}' x"},
        {"cc -DAPI_TOKEN=\\\"~\\\" x.c", "cc -DAPI_TOKEN=\\\"${API_TOKEN?hidden}\\\" x.c"},
        {"cc -DA_PW='\"~\"' x.c", "cc -DA_PW='\"${A_PW?hidden}\"' x.c"},
        {"x --password ~ --api-key=~ -y",
         "x --password ${PASSWORD?hidden} --api-key=${API_KEY?hidden} -y"},
        {"'host=h password=~ port=1'", "'host=h password=${PASSWORD?hidden} port=1'"},
        {"-H 'Authorization: Basic ~=' u", "-H 'Authorization: Basic ${AUTHORIZATION?hidden}' u"},
        {"> x-api-key: ~\r\n", "> x-api-key: ${X_API_KEY?hidden}\r\n"},
        {"-H \"Cookie: a=~; b=~\" u", "-H \"Cookie: ${COOKIE?hidden}\" u"},
        {"{\"token\": \"~\", \"a\": 1}", "{\"token\": \"${TOKEN?hidden}\", \"a\": 1}"},
        {"db:\n  password: ~\n", "db:\n  password: ${PASSWORD?hidden}\n"},
        {"secret = \"~\"", "secret = \"${SECRET?hidden}\""},
        {"${DB_PASS:-~}", "${DB_PASS:-${DB_PASS?hidden}}"},
        {"mysql -u me -p~ db | sort -pn", "mysql -u me -p${PASSWORD?hidden} db | sort -pn"},
        {"/bin/curl -s -u me:~ h", "/bin/curl -s -u ${PASSWORD?hidden} h"},
        {"curl -fsu me:~ h", "curl -fsu ${PASSWORD?hidden} h"},
        {"redis-cli AUTH ~", "redis-cli AUTH ${PASSWORD?hidden}"},
        {"Uid=me;Pwd=~;", "Uid=me;Pwd=${PASSWORD?hidden};"},
        {"[a]\npassword = plain\napi_key = ~",
         "[a]\npassword = ${PASSWORD?hidden}\napi_key = ${API_KEY?hidden}"},
        {"port 1\nrequirepass ~\n", "port 1\nrequirepass ${REQUIREPASS?hidden}\n"},
        {"<password>~</password>", "<password>${PASSWORD?hidden}</password>"},
        {"define('DB_PASS', '~');", "define('DB_PASS', '${DB_PASS?hidden}');"},
        {"ALTER USER me PASSWORD '~'", "ALTER USER me PASSWORD '${PASSWORD?hidden}'"},
        {"redis-cli -a ~ ping", "redis-cli -a ${PASSWORD?hidden} ping"},
        {"openssl enc -pass pass:~", "openssl enc -pass ${PASS?hidden}"},
        {"x ghp_0123456789abcdef~", "x ${TOKEN?hidden}"},
        {"-----BEGIN EC PRIVATE KEY-----\n~\n-----END",
         "-----BEGIN EC PRIVATE KEY-----\n${PRIVATE_KEY?hidden}-----END"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_hidden(cases[i][0], cases[i][1]);
}

TEST(ordinary_commands_stay_as_they_are)
{
    static const char *const commands[] = {
        "sort --key=2,2n -k 3 --passes=inline",
        "x264 --pass 1 KEY_SIZE=4096 PASSES=3 USE_AUTH=yes KEY=/etc/key.pem",
        "gpg --passphrase-fd 0 --no-password db --token-file t",
        "initdb --auth=trust; python -c 'sorted(x, key=len)'",
        "if token: print(token == other); token=next(it)",
        "PGPASSWORD=$PW psql postgresql://me:${PW}@h postgresql://me@h/x",
        "git clone ssh://git@h/r https://h:8080/a@b",
        "apt-get source passwd=1:4.13 libsecret=0.20.5",
        "grep -c 'password=' f; grep 'Authorization: Bearer' f; sed 's/token=.*//'",
        "MAX_TOKENS=1000000 TOKENIZER=simple x\n  token = next\npassword required\n",
        "GIT_AUTHOR_NAME=someone PATH=/bin PWD=here",
        "PASS: test_one\nerror: unexpected token: x y",
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        expect_hidden(commands[i], commands[i]);
}

TEST(a_known_value_is_hidden_wherever_and_however_it_turns_up)
{
    secrets_learn_variable("ODD_TOKEN", "p@ss'w0rd!");
    secrets_learn_variable("HASHED_PASSWORD", "$2y$10$abcdef");
    secrets_learn_variable("PLAIN_PASSWORD", "postgres");
    secrets_learn_variable("PEM_KEY", "first line 1\nsecond line 2");
    secrets_learn("x://someone:on%21y-this@h");
    AUTO_FREE char *cut = xasprintf("%200sp@ss'w\n", "");
    const char *const leaks[][2] = {{"-pINHERITED1,", "INHERITED1"},
                                    {"is p@ss'w0rd!", "w0rd"},
                                    {"+ x 'p@ss'\\''w0rd!'", "w0rd"},
                                    {"p%40ss%27w0rd%21", "w0rd"},
                                    {"as postgres.", "postgres"},
                                    {"| second line 2", "second"},
                                    {"bad on!y-this", "y-this"},
                                    {"at proxied-1", "proxied"},
                                    {cut, "p@ss"},
                                    {"is $2y$10$abcdef", "abcdef"}};
    for (size_t i = 0; i < COUNT_OF(leaks); i++) {
        AUTO_FREE char *hidden = secrets_hide(leaks[i][0]);
        assert_null(strstr(hidden, leaks[i][1]));
    }
    expect_hidden("postgresql", "postgresql");
}

TEST(only_the_real_home_prefix_gives_way_in_a_command)
{
    AUTO_FREE char *public =
        secrets_conceal("-I/home/me/i a/home/me /home/metoo /home/you /home/me");
    assert_string_equal(public,
                        "-I${HOME?hidden}/i a/home/me /home/metoo /home/you ${HOME?hidden}");
}

TEST(any_command_comes_back_to_the_byte)
{
    static const char *const pieces[] = {" ",
                                         " ",
                                         "'",
                                         "\"",
                                         "\\",
                                         "=",
                                         ":",
                                         "@",
                                         "/",
                                         "$",
                                         "\n",
                                         "{",
                                         "}",
                                         "a",
                                         "Zq7",
                                         "\351",
                                         "é",
                                         "\377",
                                         "x://",
                                         "/home/me",
                                         "A_TOKEN=",
                                         "--password ",
                                         "Authorization: ",
                                         "mysql -p",
                                         "INHERITED1",
                                         "Bearer "};
    struct rng rng = {1};
    for (int pair = 0; pair < 600; pair++) {
        AUTO(strbuf) text = {0};
        for (uint64_t count = 1 + rng_below(&rng, 12); count; count--)
            strbuf_puts(&text, pieces[rng_below(&rng, COUNT_OF(pieces))]);
        AUTO_FREE char *public = secrets_conceal(text.data);
        AUTO_FREE char *valid = text_valid_utf8(public);
        AUTO_FREE char *back = secrets_restore(valid);
        assert_string_equal(back, text.data);
        assert_null(strstr(public, "INHERITED1"));
    }
}

TEST(a_hash_covers_neither_a_password_nor_less_than_the_work)
{
    AUTO_FREE char *omitted = secrets_omit("PGPASSWORD=guess SORT_KEY=name x INHERITED1");
    assert_string_equal(omitted, "PGPASSWORD=$PGPASSWORD SORT_KEY=name x INHERITED1");
}

TEST(a_placeholder_without_a_value_stays_and_is_listed)
{
    AUTO_FREE char *text = secrets_restore("${OUTER_TOKEN?hidden} ${ABSENT?hidden} ${HOME}");
    AUTO(strlist) missing = {0};
    secrets_missing(&missing);
    assert_string_equal(text, "INHERITED1 ${ABSENT?hidden} ${HOME}");
    assert_true(missing.count == 1 && strlist_has(&missing, "ABSENT"));
}

int main(void)
{
    clearenv();
    setenv("HOME", "/home/me", 1);
    setenv("OUTER_TOKEN", "INHERITED1", 1);
    setenv("https_proxy", "http://me:proxied-1@proxy:3128", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(secrets_are_known_by_what_stands_around_them),
        cmocka_unit_test(ordinary_commands_stay_as_they_are),
        cmocka_unit_test(a_known_value_is_hidden_wherever_and_however_it_turns_up),
        cmocka_unit_test(only_the_real_home_prefix_gives_way_in_a_command),
        cmocka_unit_test(a_hash_covers_neither_a_password_nor_less_than_the_work),
        cmocka_unit_test(a_placeholder_without_a_value_stays_and_is_listed),
        cmocka_unit_test(any_command_comes_back_to_the_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
