#include "server/http/feed.h"

#include "common/clock.h"
#include "common/field.h"
#include "server/http/routes.h"
#include "server/store/changes.h"
#include "server/store/views.h"

#include <sys/queue.h>

/* A comment this often shows whether the client is still there. */
#define COMMENT_SECONDS 5
/* A client that is this far behind is dropped. It must list the jobs again anyway. */
#define MAX_BACKLOG_BYTES (1 << 20)

struct reader {
    struct feed *feed;
    struct MHD_Connection *connection;
    int64_t project, token;
    struct buffer outbox;
    bool suspended, ended;
    LIST_ENTRY(reader) link;
};

struct feed {
    struct farm *farm;
    pthread_mutex_t lock; /* guards the rest, and the readers; the farm's is taken first */
    LIST_HEAD(, reader) readers;
    double next_comment;
    bool closed;
};

/* The events of one tick for one project. */
struct news {
    int64_t project;
    struct buffer events;
};

struct bulletin {
    ARRAY(struct news) projects;
};

struct feed *feed_new(struct farm *farm)
{
    struct feed *feed = mem_alloc(1, sizeof *feed);
    feed->farm = farm;
    pthread_mutex_init(&feed->lock, NULL);
    return feed;
}

void feed_free(struct feed *feed)
{
    pthread_mutex_destroy(&feed->lock);
    free(feed);
}

static void wake(struct reader *reader)
{
    if (reader->suspended)
        MHD_resume_connection(reader->connection);
    reader->suspended = false;
}

static void end_reader(struct reader *reader)
{
    reader->ended = true;
    buffer_clear(&reader->outbox);
    wake(reader);
}

static struct buffer *find_events(const struct bulletin *bulletin, int64_t project)
{
    for (size_t i = 0; i < bulletin->projects.count; i++)
        if (bulletin->projects.items[i].project == project)
            return &bulletin->projects.items[i].events;
    return NULL;
}

static void add_event(struct db *db, struct buffer *events, const json_t *change)
{
    json_t *job = store_view_job(db, field_integer(change, "job"));
    char *text = json_dumps(job, JSON_READABLE);
    if (job)
        buffer_print(events, "data: %s\n\n", text);
    else
        buffer_print(events, "event: deleted\ndata: {\"id\":\"%s\"}\n\n", field_text(change, "id"));
    free(text);
    json_decref(job);
}

static struct bulletin write_bulletin(const struct feed *feed, struct db *db)
{
    struct bulletin bulletin = {0};
    for (struct reader *reader = LIST_FIRST(&feed->readers); reader;
         reader = LIST_NEXT(reader, link))
        if (!find_events(&bulletin, reader->project))
            ARRAY_PUSH(bulletin.projects, (struct news){.project = reader->project});
    json_t *changes = store_take_changes(db), *change;
    size_t i;
    json_array_foreach (changes, i, change) {
        struct buffer *events = find_events(&bulletin, field_integer(change, "project"));
        if (events)
            add_event(db, events, change);
    }
    json_decref(changes);
    return bulletin;
}

static void deliver(struct db *db, struct reader *reader, const struct buffer *events, bool comment)
{
    if (reader->ended || !(buffer_size(events) || comment))
        return;
    if (buffer_size(&reader->outbox) > MAX_BACKLOG_BYTES ||
        store_token_is_revoked(db, reader->token)) {
        end_reader(reader);
        return;
    }
    if (buffer_size(events))
        buffer_add(&reader->outbox, events->bytes.items, buffer_size(events));
    else
        buffer_print(&reader->outbox, ":\n\n");
    wake(reader);
}

static bool has_readers(struct feed *feed)
{
    pthread_mutex_lock(&feed->lock);
    bool any = !LIST_EMPTY(&feed->readers);
    pthread_mutex_unlock(&feed->lock);
    return any;
}

void feed_tick(struct feed *feed)
{
    if (!has_readers(feed))
        return;
    struct db *db = farm_begin(feed->farm, false);
    pthread_mutex_lock(&feed->lock);
    bool comment = clock_steady() > feed->next_comment;
    if (comment)
        feed->next_comment = clock_steady() + COMMENT_SECONDS;
    struct bulletin bulletin = write_bulletin(feed, db);
    for (struct reader *reader = LIST_FIRST(&feed->readers); reader;
         reader = LIST_NEXT(reader, link))
        deliver(db, reader, find_events(&bulletin, reader->project), comment);
    pthread_mutex_unlock(&feed->lock);
    struct error ignored;
    farm_end(feed->farm, true, &ignored);
    for (size_t i = 0; i < bulletin.projects.count; i++)
        buffer_clear(&bulletin.projects.items[i].events);
    free(bulletin.projects.items);
}

void feed_close(struct feed *feed)
{
    pthread_mutex_lock(&feed->lock);
    feed->closed = true;
    for (struct reader *reader = LIST_FIRST(&feed->readers); reader;
         reader = LIST_NEXT(reader, link))
        end_reader(reader);
    pthread_mutex_unlock(&feed->lock);
}

static ssize_t read_events(void *context, uint64_t position, char *buffer, size_t room)
{
    (void)position;
    struct reader *reader = context;
    pthread_mutex_lock(&reader->feed->lock);
    ssize_t size = 0;
    if (reader->ended) {
        size = MHD_CONTENT_READER_END_OF_STREAM;
    } else if (buffer_size(&reader->outbox)) {
        size = (ssize_t)buffer_take(&reader->outbox, buffer, room);
    } else {
        reader->suspended = true;
        MHD_suspend_connection(reader->connection);
    }
    pthread_mutex_unlock(&reader->feed->lock);
    return size;
}

static void free_reader(void *context)
{
    struct reader *reader = context;
    pthread_mutex_lock(&reader->feed->lock);
    LIST_REMOVE(reader, link);
    pthread_mutex_unlock(&reader->feed->lock);
    buffer_clear(&reader->outbox);
    free(reader);
}

static bool answer(struct request *request)
{
    struct feed *feed = request->service->feed;
    struct reader *reader = mem_alloc(1, sizeof *reader);
    *reader = (struct reader){feed, request->connection, .project = request->access.project,
                              .token = request->access.token};
    buffer_print(&reader->outbox, "event: ready\ndata: {}\n\n");

    struct db *db = farm_begin(request->farm, true);
    pthread_mutex_lock(&feed->lock);
    /* Nobody took the changes while nobody read. */
    if (LIST_EMPTY(&feed->readers))
        store_track_changes(db);
    reader->ended = feed->closed;
    LIST_INSERT_HEAD(&feed->readers, reader, link);
    pthread_mutex_unlock(&feed->lock);
    request_respond_events(request, read_events, reader, free_reader);
    return farm_end(request->farm, true, &request->error);
}

const struct handler feed_handler = {.answer = answer};
