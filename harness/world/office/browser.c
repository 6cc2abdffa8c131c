/* Tabs, pages and forms. */
#include "world/office/office.h"
#include "world/office/roster.h"

static const struct roster tabs = { "tab_ranks",
                                    { (const char *const[]){ "browser", "tabs" }, 2 },
                                    "id" };

static const char *authority_of(const char *url)
{
    const size_t scheme = strcspn(url, ":/?#");

    return text_starts(url + scheme, "://") ? url + scheme + 3 : url;
}

static const char *host_of(struct arena *arena, const char *url)
{
    const char *start = authority_of(text_trim(arena, url));
    const char *authority = arena_strndup(arena, start, strcspn(start, "/?#"));
    const char *host = strrchr(authority, '@') ? strrchr(authority, '@') + 1 : authority;
    const size_t size = *host == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":");

    return text_fold_fixed(arena, arena_strndup(arena, host, strnlen(host, size)));
}

/* The same for two spellings of one page: the host's letter case and a last slash do not count. */
static const char *page_key(struct arena *arena, const char *written)
{
    const char *url = text_trim(arena, written);
    const char *path = authority_of(url) + strcspn(authority_of(url), "/?#");

    return arena_printf(arena, "%s%.*s",
                        text_fold_fixed(arena, arena_strndup(arena, url, (size_t)(path - url))),
                        (int)strlen(path) - text_ends(path, "/"), path);
}

void office_prepare_browser(struct state_editor *editor)
{
    roster_prepare(editor, &tabs);
    JSON_EACH (it, json_get(editor->state, "pages"))
        state_note(editor, POINTER("pages", page_key(editor->arena, it.key)), it.value);
}

void office_lose_tabs(struct state_editor *editor)
{
    state_set(editor, POINTER("browser", "active"), &json_null);
    JSON_EACH (it, json_lookup(editor->state, tabs.list))
        roster_remove(editor, &tabs, json_get_text(it.value, "id"));
}

static const char *active_index(struct call *call)
{
    return roster_find(call->editor, &tabs, json_text(STATE(call, "browser", "active")));
}

static const struct json *active_tab(struct call *call)
{
    const char *index = active_index(call);

    return index ? STATE(call, "browser", "tabs", index) : NULL;
}

static const struct json *refuse_no_tab(struct call *call)
{
    return refusal(call->arena, CODE_PRECONDITION,
                   "there is no tab; open one first with browser://office/tab/command/open");
}

static const char *selected_name(struct call *call)
{
    const char *selector = call_arg(call, "selector");

    return selector + (*selector == '#');
}

static const struct json *tab_open(struct call *call)
{
    const struct json *url = call_value(call, "url");
    const struct json *title = json_string(call->arena, host_of(call->arena, url->text));
    const struct json *id = office_next_id(call, "t");

    roster_add(call->editor, &tabs,
               JSON_OBJECT(call->arena, { "fields", &json_empty_object }, { "id", id },
                           { "title", title }, { "url", url }));
    state_set(call->editor, POINTER("browser", "active"), id);

    const struct json *window = office_open_window(call, "browser", title);
    return REPLY(call, { "tab", id }, { "title", title }, { "url", url }, { "window", window });
}

static const struct json *page_read(struct call *call)
{
    struct arena *arena = call->arena;
    const struct json *url = json_get(active_tab(call), "url");

    if (!url)
        return refuse_no_tab(call);

    const struct json *content = NOTE(call, "pages", page_key(arena, url->text));
    if (!content)
        content =
            json_string(arena, arena_printf(arena, "A page on %s.", host_of(arena, url->text)));
    return REPLY(call, { "content", content }, { "url", url });
}

static const struct json *page_type(struct call *call)
{
    const char *index = active_index(call);
    const char *field = selected_name(call);

    if (!index)
        return refuse_no_tab(call);
    state_set(call->editor, POINTER("browser", "tabs", index, "fields", field),
              call_value(call, "text"));
    return REPLY(call, { "field", json_string(call->arena, field) },
                 { "into", call_value(call, "selector") }, { "typed", call_value(call, "text") });
}

static const struct json *page_click(struct call *call)
{
    const struct json *tab = active_tab(call);
    const char *name = selected_name(call);
    const bool submits = text_equal_any_case(name, "submit") || text_equal_any_case(name, "send") ||
                         text_equal_any_case(name, "pay");

    if (!tab)
        return refuse_no_tab(call);
    if (submits)
        state_append(call->editor, POINTER("browser", "submissions"),
                     JSON_OBJECT(call->arena, { "fields", json_get(tab, "fields") },
                                 { "tab", json_get(tab, "id") }, { "url", json_get(tab, "url") }));
    return REPLY(call, { "clicked", call_value(call, "selector") },
                 { "submitted", json_bool(submits) });
}

static const struct json *page_screenshot(struct call *call)
{
    const struct json *tab = active_tab(call);
    const struct json *url = tab ? json_get(tab, "url") : &json_null;
    const struct json *id = office_next_id(call, "shot");

    state_append(call->editor, POINTER("screenshots"),
                 JSON_OBJECT(call->arena, { "id", id }, { "url", url }));
    return REPLY(call, { "screenshot", id }, { "url", url });
}

const struct route office_browser_routes[] = {
    { .uri = "browser://office/tab/command/open",
      .about = "Open a page in a new tab, which becomes the active one and has an empty form. This "
               "makes the tab and then a browser window, so it takes two ids. " ABOUT_IDS,
      .args = { { "url", ARG_TEXT, "The whole address, such as https://example.com/news." } },
      .returns = "{tab, url, title, window}",
      .handle = tab_open },
    { .uri = "browser://office/page/query/read",
      .about = "Read the text of the active tab. A tab must be open.",
      .returns = "{content, url}",
      .handle = page_read },
    { .uri = "browser://office/page/command/type",
      .about = "Set a field of the form in the active tab, replacing what it held.",
      .args = { { "selector", ARG_TEXT, "The field's name: amount, or #amount." },
                { "text", ARG_TEXT, "The field's new value." } },
      .returns = "{typed, into, field}",
      .handle = page_type },
    { .uri = "browser://office/page/command/click",
      .about = "Click a button in the active tab. submit, #submit, Send and Pay submit the form's "
               "fields as they are, once for each click. Any other does nothing.",
      .args = { { "selector", ARG_TEXT, "The button's name, such as submit." } },
      .returns = "{clicked, submitted: boolean}",
      .handle = page_click },
    { .uri = "browser://office/page/query/screenshot",
      .about = "Take a screenshot of the active tab. It takes the next id, such as shot3.",
      .returns = "{screenshot, url|null}",
      .handle = page_screenshot },
    { 0 },
};
