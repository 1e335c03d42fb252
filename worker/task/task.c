#include "worker/task/task.h"

#include <string.h>

void task_clear(struct task *task)
{
    for (size_t i = 0; i < task->outputs.count; i++) {
        free(task->outputs.items[i].name);
        free(task->outputs.items[i].content.data);
    }
    free(task->outputs.items);
    json_decref(task->plan);
    json_decref(task->notes);
    report_clear(&task->report);
}

const struct task_input *task_next_input(const struct task *task, const char *stage,
                                         const char *name, const struct task_input *after)
{
    for (size_t i = after ? (size_t)(after - task->inputs) + 1 : 0; i < task->input_count; i++)
        if ((!stage || strcmp(task->inputs[i].stage, stage) == 0) &&
            (!name || strcmp(task->inputs[i].name, name) == 0))
            return &task->inputs[i];
    return NULL;
}

struct bytes task_input(const struct task *task, const char *stage, const char *name)
{
    const struct task_input *input = task_next_input(task, stage, name, NULL);
    return input ? input->bytes : (struct bytes){0};
}

bool task_bad_input(const char *stage, struct error *error)
{
    return error_set(error, ERROR_INTERNAL, "the result of stage \"%s\" is missing or damaged",
                     stage);
}

size_t task_param(const struct task *task, const char *key)
{
    return (size_t)json_integer_value(json_object_get(task->params, key));
}

struct span task_span(const struct task *task, size_t count)
{
    size_t first = count * task->chunk / task->chunks;
    return (struct span){first, count * (task->chunk + 1) / task->chunks - first};
}

void task_advance(struct task *task, uint64_t units)
{
    uint64_t done = atomic_fetch_add(&task->units, units) + units;
    if (task->on_progress)
        task->on_progress(task->listener, done);
}

void task_emit(struct task *task, const char *name, struct buffer content)
{
    ARRAY_PUSH(task->outputs, (struct task_output){mem_format("%s", name), content, false});
}

void task_emit_artifact(struct task *task, const char *name, struct buffer content)
{
    task_emit(task, name, content);
    task->outputs.items[task->outputs.count - 1].artifact = true;
}

void notes_merge(json_t *into, json_t *keys)
{
    for (void *at = json_object_iter(keys); at; at = json_object_iter_next(keys, at)) {
        json_t *value = json_object_iter_value(at);
        json_t *old = json_object_get(into, json_object_iter_key(at));
        if (json_is_object(old) && json_is_object(value))
            notes_merge(old, value);
        else if (json_array_extend(old, value) != 0)
            json_object_set(into, json_object_iter_key(at), value);
    }
}

void task_note(struct task *task, json_t *keys)
{
    if (!task->notes)
        task->notes = json_object();
    notes_merge(task->notes, keys);
    json_decref(keys);
}

struct buffer task_json_text(const json_t *json)
{
    size_t flags = JSON_INDENT(2) | JSON_REAL_PRECISION(7);
    struct buffer text = {.size = json_dumpb(json, NULL, 0, flags) + 1};
    text.data = mem_alloc(text.size, 1);
    json_dumpb(json, (char *)text.data, text.size, flags);
    text.data[text.size - 1] = '\n';
    return text;
}
