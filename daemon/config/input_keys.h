/* The keys of [input], [device NAME] and [idle], for the table in keys.c. */
#pragma once

#include "config/keys.h"

int key_set_keyboard_layout(struct key_target target, const char *value, struct refusal *refusal);
int key_set_keyboard_variant(struct key_target target, const char *value, struct refusal *refusal);
int key_set_keyboard_options(struct key_target target, const char *value, struct refusal *refusal);
int key_set_repeat_delay(struct key_target target, const char *value, struct refusal *refusal);
int key_set_repeat_rate(struct key_target target, const char *value, struct refusal *refusal);
int key_set_cursor(struct key_target target, const char *value, struct refusal *refusal);
int key_set_calibration_dir(struct key_target target, const char *value, struct refusal *refusal);
int key_set_device_enable(struct key_target target, const char *value, struct refusal *refusal);
int key_set_device_grab(struct key_target target, const char *value, struct refusal *refusal);
int key_set_device_output(struct key_target target, const char *value, struct refusal *refusal);
int key_set_device_scanner(struct key_target target, const char *value, struct refusal *refusal);
int key_set_device_scan_gap(struct key_target target, const char *value, struct refusal *refusal);
int key_set_device_reverse(struct key_target target, const char *value, struct refusal *refusal);
int key_set_idle_quiet(struct key_target target, const char *value, struct refusal *refusal);
int key_set_idle_readable(struct key_target target, const char *value, struct refusal *refusal);
int key_set_idle_dim(struct key_target target, const char *value, struct refusal *refusal);
int key_set_idle_off(struct key_target target, const char *value, struct refusal *refusal);
int key_set_idle_brightness(struct key_target target, const char *value, struct refusal *refusal);
