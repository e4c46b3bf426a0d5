/* Decides which connectors of a card get a picture, and keeps their heads in step with monitors and settings.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "output/kms_card.h"
#include "output/kms_mode.h"

/* A card's connectors at one moment. */
struct survey {
    struct kms_card *card;
    drmModeRes *resources;
    drmModeConnector **connectors;
    int count;
    bool any_certain;   /* some connector is to be driven for sure */
    char left_out[32];  /* a monitor that got no head */
    int left_out_error; /* ENOSPC if no CRTC was free */
};

static uint64_t hash_pair(uint64_t hash, uint32_t first, uint32_t second)
{
    hash = (hash ^ ((uint64_t)first << 32 | second)) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

uint64_t kms_connector_monitor(const drmModeConnector *connector)
{
    uint64_t hash = 0;
    for (int i = 0; i < connector->count_modes; i++) {
        const drmModeModeInfo *mode = &connector->modes[i];
        hash = hash_pair(hash_pair(hash, mode->hdisplay, mode->vdisplay), mode->clock, mode->type);
    }
    return hash;
}

void kms_connector_name(const drmModeConnector *connector, char *name, size_t size)
{
    const char *type = drmModeGetConnectorTypeName(connector->connector_type);
    snprintf(name, size, "%s-%u", type ? type : "Unknown", connector->connector_type_id);
}

static const struct output_settings *settings_of(const struct kms_card *card,
                                                 const drmModeConnector *connector)
{
    char name[32];
    kms_connector_name(connector, name, sizeof name);
    return settings_for_output(card->kms->outputs->settings, name);
}

/* Some connectors can't tell. Like the kernel's console, we try those when there is nothing else. */
static bool wanted(const struct kms_card *card, const drmModeConnector *connector, bool certain_only)
{
    const struct output_settings *settings = settings_of(card, connector);
    bool present = connector->connection == DRM_MODE_CONNECTED ||
                   (connector->connection == DRM_MODE_UNKNOWNCONNECTION && !certain_only);
    bool has_mode = connector->count_modes > 0 || settings->mode_width;
    return !settings->disabled && (settings->forced || (present && has_mode));
}

static void release_connectors(struct survey *survey)
{
    while (survey->count > 0)
        drmModeFreeConnector(survey->connectors[--survey->count]);
}

/* Probing asks each monitor, which is slow. Returns a hash of the connectors' status. */
static uint64_t read_connectors(struct survey *survey, bool probe)
{
    int fd = survey->card->fd;
    uint64_t status = 0;
    release_connectors(survey);
    survey->any_certain = false;
    for (int i = 0; i < survey->resources->count_connectors; i++) {
        uint32_t id = survey->resources->connectors[i];
        drmModeConnector *connector =
            probe ? drmModeGetConnector(fd, id) : drmModeGetConnectorCurrent(fd, id);
        if (!connector) {
            survey->card->incomplete = true;
            continue;
        }
        survey->connectors[survey->count++] = connector;
        survey->any_certain |= wanted(survey->card, connector, true);
        status = hash_pair(status, id, connector->connection);
    }
    return status;
}

static const drmModeConnector *find_connector(const struct survey *survey, uint32_t id)
{
    for (int i = 0; i < survey->count; i++)
        if (survey->connectors[i]->connector_id == id)
            return survey->connectors[i];
    return NULL;
}

static bool same_mode_settings(const struct output_settings *a, const struct output_settings *b)
{
    return a->forced == b->forced && a->preferred == b->preferred && a->mode_width == b->mode_width &&
           a->mode_height == b->mode_height && a->mode_mhz == b->mode_mhz;
}

static bool needs_modeset(const struct kms_head *head, const drmModeConnector *connector)
{
    const struct kms_card *card = head->card;
    if (head->replugged || head->connection != connector->connection ||
        head->monitor != kms_connector_monitor(connector) ||
        kms_property_find(card->fd, head->route.connector, "link-status").value == DRM_MODE_LINK_STATUS_BAD)
        return true;
    const struct output_settings *settings = settings_of(card, connector);
    if (same_mode_settings(settings, &head->settings))
        return false;
    drmModeModeInfo mode;
    kms_mode_choose(connector, NULL, settings, card->driver, &mode);
    return memcmp(&mode, &head->route.mode, offsetof(drmModeModeInfo, vrefresh)) != 0;
}

/* A head that is outdated is destroyed here, and made anew by add_heads. */
static void review_head(const struct survey *survey, struct kms_head *head)
{
    struct kms_card *card = survey->card;
    const drmModeConnector *connector = find_connector(survey, head->route.connector);
    if (!connector || !wanted(card, connector, survey->any_certain) || needs_modeset(head, connector)) {
        log_info("output %s is switched off", head->display.output.name);
        kms_route_switch_off(card, head->route.crtc);
        kms_head_destroy(head);
        return;
    }
    const struct output_settings *settings = settings_of(card, connector);
    if (!same_mode_settings(settings, &head->settings) ||
        strcmp(settings->format, head->settings.format) != 0 ||
        head->legacy_setting != card->kms->outputs->settings->legacy_kms)
        kms_head_destroy(head);
    else if (head->refused)
        kms_head_fall_back(head, connector);
}

static bool has_head(const struct kms_card *card, uint32_t connector)
{
    struct kms_head *head;
    list_each (head, &card->heads, link)
        if (head->route.connector == connector)
            return true;
    return false;
}

static void add_heads(struct survey *survey, bool live_only)
{
    struct kms_card *card = survey->card;
    for (int i = 0; i < survey->count; i++) {
        const drmModeConnector *connector = survey->connectors[i];
        if (!wanted(card, connector, survey->any_certain) || has_head(card, connector->connector_id))
            continue;
        struct kms_route route;
        bool routed = kms_route_find(card, survey->resources, connector, live_only, &route);
        int result = routed ? kms_head_create(card, connector, &route) : -ENOSPC;
        if (result < 0 && !live_only) {
            kms_connector_name(connector, survey->left_out, sizeof survey->left_out);
            survey->left_out_error = -result;
            card->incomplete |= routed;
        }
    }
}

static void name_subject(const struct kms_card *card, char *subject, size_t size)
{
    snprintf(subject, size, "monitors on %.80s", card->path);
}

void kms_connectors_forget(const struct kms_card *card)
{
    char subject[96];
    name_subject(card, subject, sizeof subject);
    problem_clear(card->kms->outputs->problems, subject);
}

static void report_left_out(const struct survey *survey)
{
    const struct kms_card *card = survey->card;
    struct problems *problems = card->kms->outputs->problems;
    char subject[96];
    name_subject(card, subject, sizeof subject);
    if (!survey->left_out_error)
        problem_clear(problems, subject);
    else if (!card->incomplete)
        problem_set(problems, subject, PROBLEM_WARNING, "Unplug or disable an output that you don't need.",
                    "%s stays dark: more monitors are connected than the card can drive", survey->left_out);
    else
        problem_set(problems, subject, PROBLEM_ERROR, "Choose a smaller mode, or give the card more memory.",
                    "%s stays dark: cannot make its buffers: %s", survey->left_out,
                    strerror(survey->left_out_error));
}

static void sum_up(const struct survey *survey)
{
    struct kms_card *card = survey->card;
    bool any_disabled = false;
    card->sockets[0] = '\0';
    for (int i = 0; i < survey->count; i++) {
        const drmModeConnector *connector = survey->connectors[i];
        any_disabled |= connector->connection == DRM_MODE_CONNECTED && settings_of(card, connector)->disabled;
        char name[32];
        kms_connector_name(connector, name, sizeof name);
        size_t used = strlen(card->sockets);
        snprintf(card->sockets + used, sizeof card->sockets - used, "%s%s", i ? ", " : "", name);
    }
    card->error = survey->left_out_error || !card->incomplete ? survey->left_out_error : EIO;
    if (!list_empty(&card->heads))
        card->state = CARD_WORKING;
    else if (card->incomplete)
        card->state = CARD_FAILED;
    else
        card->state = any_disabled ? CARD_DISABLED : CARD_EMPTY;
    report_left_out(survey);
}

static void follow(struct survey *survey, bool probe)
{
    struct kms_card *card = survey->card;
    uint64_t status = read_connectors(survey, probe);
    if (!probe && status != card->status)
        status = read_connectors(survey, true);
    card->status = status;

    struct kms_head *head;
    list_each_safe (head, &card->heads, link)
        review_head(survey, head);
    /* Lit displays go first, so that no dark one takes their CRTC. */
    add_heads(survey, true);
    kms_route_free_unused(card, survey->resources);
    kms_card_sweep(card);
    add_heads(survey, false);
    sum_up(survey);
}

void kms_connectors_scan(struct kms_card *card, bool probe)
{
    struct survey survey = {.card = card, .resources = drmModeGetResources(card->fd)};
    if (survey.resources)
        survey.connectors = calloc(survey.resources->count_connectors + 1, sizeof(drmModeConnector *));
    card->incomplete = !survey.connectors;
    if (survey.connectors)
        follow(&survey, probe);
    release_connectors(&survey);
    free(survey.connectors);
    drmModeFreeResources(survey.resources);
}

void kms_connectors_note_unplugged(struct kms_card *card)
{
    struct kms_head *head;
    list_each (head, &card->heads, link) {
        drmModeConnector *connector = drmModeGetConnectorCurrent(card->fd, head->route.connector);
        head->replugged |= connector && connector->connection != head->connection;
        drmModeFreeConnector(connector);
    }
}
