#include "base/json/schema.h"

#include <math.h>
#include <stdlib.h>

#include "base/json/keys.h"
#include "base/json/pointer.h"
#include "base/json/write.h"
#include "base/limits.h"
#include "base/pattern.h"
#include "base/table.h"

struct validator {
    struct arena *arena;
    const struct json *root;
    size_t budget; /* Of `$ref`s to follow, because they can form a loop. */
};

/* A value, the schema that it is held against, and the way down to them. */
struct place {
    struct validator *validator;
    const struct json *schema;
    const struct json *value;
    const struct place *parent;
    const char *key; /* NULL for an item, or for the same value under another schema. */
    size_t index;
    int depth;
};

static const char *validate(const struct place *place);

static const char *path_of(const struct place *place)
{
    struct arena *arena = place->validator->arena;

    if (!place->parent)
        return "";

    const char *above = path_of(place->parent);
    if (place->value == place->parent->value)
        return above;
    if (!place->key)
        return arena_printf(arena, "%s[%zu]", above, place->index);
    return arena_printf(arena, "%s%s%s", above, *above ? "." : "", place->key);
}

static const char *fault(const struct place *place, const char *format, ...) PRINTF_LIKE(2, 3);

static const char *fault(const struct place *place, const char *format, ...)
{
    struct arena *arena = place->validator->arena;
    const char *path = path_of(place);
    va_list args;

    va_start(args, format);
    const char *complaint = arena_vprintf(arena, format, args);
    va_end(args);
    return arena_printf(arena, "%s %s", *path ? text_quote(arena, path) : "the payload", complaint);
}

static const char *brief(const struct place *place, const struct json *value)
{
    return json_brief(place->validator->arena, value);
}

static const char *validate_part(const struct place *place, const struct json *schema,
                                 const struct json_cursor *part)
{
    return validate(&(struct place){ place->validator, schema, part->value, place, part->key,
                                     part->index, place->depth + 1 });
}

static const char *validate_same(const struct place *place, const struct json *schema)
{
    return validate_part(place, schema, &(struct json_cursor){ .value = place->value });
}

static bool has_type(const struct json *value, const char *type)
{
    static const char *const names[] = { "null", "boolean", "number", "string", "array", "object" };

    return text_equal(type, names[value->type]) ||
           (text_equal(type, "integer") && value->type == JSON_NUMBER &&
            json_to_double(value) == floor(json_to_double(value)));
}

static const char *check_type(const struct place *place, const struct json *types)
{
    if (has_type(place->value, json_text(types)))
        return NULL;
    JSON_EACH (it, types) {
        if (has_type(place->value, json_text(it.value)))
            return NULL;
    }
    return fault(place, "must be of type %s, but is %s", json_text_or(types, brief(place, types)),
                 brief(place, place->value));
}

static const char *check_const(const struct place *place, const struct json *only)
{
    return json_equal(only, place->value) ? NULL : fault(place, "must be %s", brief(place, only));
}

static const char *check_enum(const struct place *place, const struct json *choices)
{
    JSON_EACH (it, choices) {
        if (json_equal(it.value, place->value))
            return NULL;
    }
    return fault(place, "must be one of %s", brief(place, choices));
}

static const char *check_multiple(const struct place *place, const struct json *factor)
{
    const double times = json_to_double(place->value) / json_to_double(factor);

    if (fabs(times - round(times)) <= fabs(times) * 1e-15)
        return NULL;
    return fault(place, "must be a multiple of %s", brief(place, factor));
}

static const char *check_pattern(const struct place *place, const struct json *pattern)
{
    /* What cannot be decided here is left to the server. */
    if (pattern_search(json_text(pattern), place->value->text) != PATTERN_ABSENT)
        return NULL;
    return fault(place, "must match %s", brief(place, pattern));
}

static const char *check_required(const struct place *place, const struct json *names)
{
    JSON_EACH (it, names) {
        if (!json_get(place->value, json_text(it.value)))
            return fault(place, "lacks the required field %s", brief(place, it.value));
    }
    return NULL;
}

static const char *check_properties(const struct place *place, const struct json *schemas)
{
    const char *violation = NULL;

    JSON_EACH (it, place->value) {
        if ((violation = validate_part(place, json_get(schemas, it.key), &it)))
            break;
    }
    return violation;
}

static const char *check_patterned(const struct place *place, const struct json *schemas)
{
    const char *violation = NULL;

    JSON_EACH (it, place->value) {
        JSON_EACH (rule, json_is(schemas, JSON_OBJECT) ? schemas : NULL) {
            if (pattern_search(rule.key, it.key) == PATTERN_FOUND &&
                (violation = validate_part(place, rule.value, &it)))
                return violation;
        }
    }
    return NULL;
}

static bool is_declared(const struct json *schema, const char *key)
{
    if (json_get(json_get(schema, "properties"), key))
        return true;
    JSON_EACH (it, json_get(schema, "patternProperties")) {
        if (it.key && pattern_search(it.key, key) != PATTERN_ABSENT)
            return true;
    }
    return false;
}

static const char *check_additional(const struct place *place, const struct json *schema)
{
    struct arena *arena = place->validator->arena;

    JSON_EACH (it, place->value) {
        const char *violation =
            is_declared(place->schema, it.key) ? NULL : validate_part(place, schema, &it);

        if (violation && schema->type == JSON_BOOL)
            return fault(
                place, "has the unknown field %s; %s", text_quote(arena, it.key),
                keys_hint(arena, it.key, json_keys(arena, json_get(place->schema, "properties"))));
        if (violation)
            return violation;
    }
    return NULL;
}

static const char *check_names(const struct place *place, const struct json *schema)
{
    JSON_EACH (it, place->value) {
        it.value = json_string(place->validator->arena, it.key);
        if (validate_part(place, schema, &it))
            return fault(place, "may not have a field named %s", brief(place, it.value));
    }
    return NULL;
}

static const char *check_dependents(const struct place *place, const struct json *rules)
{
    const char *violation = NULL;

    JSON_EACH (it, rules) {
        if (!violation && it.key && json_get(place->value, it.key))
            violation = json_is(it.value, JSON_ARRAY) ? check_required(place, it.value)
                                                      : validate_same(place, it.value);
    }
    return violation;
}

/* Serves `items` and `prefixItems`, in the spelling of any draft. */
static const char *check_items(const struct place *place, const struct json *items)
{
    const struct json *first = json_get(place->schema, "prefixItems");
    const struct json *rest = json_get(place->schema, "items");
    const char *violation = NULL;

    if (first && rest && items == first)
        return NULL;
    if (json_is(rest, JSON_ARRAY)) {
        first = rest;
        rest = json_get(place->schema, "additionalItems");
    }
    JSON_EACH (it, place->value) {
        const struct json *schema = json_at(first, it.index);

        if ((violation = validate_part(place, schema ? schema : rest, &it)))
            break;
    }
    return violation;
}

static const char *check_contains(const struct place *place, const struct json *schema)
{
    size_t least = 1;
    size_t most = SIZE_MAX;
    size_t count = 0;

    json_to_count(json_get(place->schema, "minContains"), &least);
    json_to_count(json_get(place->schema, "maxContains"), &most);
    JSON_EACH (it, place->value)
        count += !validate_part(place, schema, &it);
    if (count >= least && count <= most)
        return NULL;
    return fault(place, "has %zu items like %s", count, brief(place, schema));
}

static const char *check_unique(const struct place *place, const struct json *wanted)
{
    struct arena *arena = place->validator->arena;
    struct table seen = { 0 };

    JSON_EACH (it, json_is_true(wanted) ? place->value : NULL) {
        if (++*table_at(arena, &seen, json_to_text(arena, it.value)) > 1)
            return fault(place, "has the item %s twice", brief(place, it.value));
    }
    return NULL;
}

static const char *check_all_of(const struct place *place, const struct json *schemas)
{
    const char *violation = NULL;

    JSON_EACH (it, schemas) {
        if ((violation = validate_same(place, it.value)))
            break;
    }
    return violation;
}

static const char *check_any_of(const struct place *place, const struct json *schemas)
{
    JSON_EACH (it, schemas) {
        if (!validate_same(place, it.value))
            return NULL;
    }
    return fault(place, "must fit one of %s", brief(place, schemas));
}

static const char *check_one_of(const struct place *place, const struct json *schemas)
{
    size_t fits = 0;

    JSON_EACH (it, schemas)
        fits += !validate_same(place, it.value);
    return fits == 1 ? NULL : fault(place, "must fit just one of %s", brief(place, schemas));
}

static const char *check_not(const struct place *place, const struct json *schema)
{
    return validate_same(place, schema) ? NULL
                                        : fault(place, "must not fit %s", brief(place, schema));
}

static const char *check_if(const struct place *place, const struct json *condition)
{
    const char *branch = validate_same(place, condition) ? "else" : "then";

    return validate_same(place, json_get(place->schema, branch));
}

static const char *check_ref(const struct place *place, const struct json *ref)
{
    struct validator *validator = place->validator;
    struct pointer pointer;

    if (json_text(ref)[0] != '#' ||
        !pointer_parse(validator->arena, text_percent_decode(validator->arena, ref->text + 1),
                       &pointer))
        return NULL;
    if (validator->budget == 0 || place->depth > 4 * LIMIT_DEPTH)
        return fault(place, "has a schema whose $ref goes round in a loop");
    validator->budget--;
    return validate_same(place, json_lookup(validator->root, pointer));
}

#define ANY_TYPE JSON_NULL

/* In byte order. A keyword without a function is a bound on the value's size. */
static const struct keyword {
    const char *name;
    enum json_type applies_to;
    const char *(*check)(const struct place *place, const struct json *operand);
    const char *bound;
} keywords[] = {
    { "$ref", ANY_TYPE, check_ref, NULL },
    { "additionalProperties", JSON_OBJECT, check_additional, NULL },
    { "allOf", ANY_TYPE, check_all_of, NULL },
    { "anyOf", ANY_TYPE, check_any_of, NULL },
    { "const", ANY_TYPE, check_const, NULL },
    { "contains", JSON_ARRAY, check_contains, NULL },
    { "dependencies", JSON_OBJECT, check_dependents, NULL },
    { "dependentRequired", JSON_OBJECT, check_dependents, NULL },
    { "dependentSchemas", JSON_OBJECT, check_dependents, NULL },
    { "enum", ANY_TYPE, check_enum, NULL },
    { "exclusiveMaximum", JSON_NUMBER, NULL, "<" },
    { "exclusiveMinimum", JSON_NUMBER, NULL, ">" },
    { "if", ANY_TYPE, check_if, NULL },
    { "items", JSON_ARRAY, check_items, NULL },
    { "maxItems", JSON_ARRAY, NULL, "<=" },
    { "maxLength", JSON_STRING, NULL, "<=" },
    { "maxProperties", JSON_OBJECT, NULL, "<=" },
    { "maximum", JSON_NUMBER, NULL, "<=" },
    { "minItems", JSON_ARRAY, NULL, ">=" },
    { "minLength", JSON_STRING, NULL, ">=" },
    { "minProperties", JSON_OBJECT, NULL, ">=" },
    { "minimum", JSON_NUMBER, NULL, ">=" },
    { "multipleOf", JSON_NUMBER, check_multiple, NULL },
    { "not", ANY_TYPE, check_not, NULL },
    { "oneOf", ANY_TYPE, check_one_of, NULL },
    { "pattern", JSON_STRING, check_pattern, NULL },
    { "patternProperties", JSON_OBJECT, check_patterned, NULL },
    { "prefixItems", JSON_ARRAY, check_items, NULL },
    { "properties", JSON_OBJECT, check_properties, NULL },
    { "propertyNames", JSON_OBJECT, check_names, NULL },
    { "required", JSON_OBJECT, check_required, NULL },
    { "type", ANY_TYPE, check_type, NULL },
    { "uniqueItems", JSON_ARRAY, check_unique, NULL },
};

static const char *check_bound(const struct place *place, const char *bound,
                               const struct json *limit)
{
    const struct json *value = place->value;
    const double size = value->type == JSON_NUMBER   ? json_to_double(value)
                        : value->type == JSON_STRING ? (double)utf8_count_characters(value->text)
                                                     : (double)value->count;
    const double room = (json_to_double(limit) - size) * (bound[0] == '<' ? 1 : -1);

    if (!json_is(limit, JSON_NUMBER) || room > 0 || (room == 0 && bound[1] == '='))
        return NULL;
    return fault(place, "must %s %s %s", value->type == JSON_NUMBER ? "be" : "have a length", bound,
                 brief(place, limit));
}

static int compare_keyword(const void *name, const void *keyword)
{
    const char *a = name;
    const char *b = ((const struct keyword *)keyword)->name;

    return a[0] != b[0] ? (unsigned char)a[0] - (unsigned char)b[0] : strcmp(a, b);
}

static const char *validate(const struct place *place)
{
    if (json_is(place->schema, JSON_BOOL) && !place->schema->truth)
        return fault(place, "is not allowed");
    JSON_EACH (it, json_is(place->schema, JSON_OBJECT) ? place->schema : NULL) {
        const struct keyword *keyword =
            bsearch(it.key, keywords, COUNT_OF(keywords), sizeof *keywords, compare_keyword);

        if (!keyword ||
            (keyword->applies_to != ANY_TYPE && keyword->applies_to != place->value->type))
            continue;

        const char *violation = keyword->check ? keyword->check(place, it.value)
                                               : check_bound(place, keyword->bound, it.value);
        if (violation)
            return violation;
    }
    return NULL;
}

const char *schema_violation(struct arena *arena, const struct json *schema,
                             const struct json *value)
{
    struct validator validator = { arena, schema, 1000000 };

    return validate(&(struct place){ .validator = &validator, .schema = schema, .value = value });
}
