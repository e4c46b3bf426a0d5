/* Holds a scene's tree, and every copy taken along the way, to a plain array of parents. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "model/scene_objects.h"

enum { NODES = 300, MAX_DEPTH = 6, ROOT = -1, COPIES = 8 };

struct tree {
    bool exists[NODES];
    int parent[NODES];
    double mark[NODES];
};

struct name {
    char text[16];
};

static struct name name_of(int index)
{
    struct name name;
    snprintf(name.text, sizeof(name.text), "%d", index);
    return name;
}

static const struct scene_key *key_of(const struct scene *scene, int index)
{
    const struct scene_object *object = scene_find(scene, SCENE_NODE, name_of(index).text);
    return object ? object->entry.key : NULL;
}

/* The levels from `top` down to `index`, or -1 if it isn't under it. */
static int levels_below(const struct tree *tree, int index, int top)
{
    int levels = 0;
    for (; index != top; index = tree->parent[index], levels++) {
        if (index == ROOT)
            return -1;
    }
    return levels;
}

static int expected_move(const struct tree *tree, int index, int parent)
{
    if (levels_below(tree, parent, index) >= 0)
        return -ELOOP;
    int height = 0;
    for (int i = 0; i < NODES; i++)
        height = max_int(height, tree->exists[i] ? levels_below(tree, i, index) + 1 : 0);
    return levels_below(tree, parent, ROOT) + height > MAX_DEPTH ? -E2BIG : 0;
}

/* Makes one random change to both. False if memory was refused. */
static bool change(struct scene *scene, struct tree *tree, unsigned *seed)
{
    int index = rand_r(seed) % NODES;
    int parent = rand_r(seed) % NODES;
    if (tree->exists[index] && rand_r(seed) % 12 == 0) {
        for (int i = 0; i < NODES; i++)
            tree->exists[i] = tree->exists[i] && levels_below(tree, i, index) < 0;
        return scene_remove(scene, key_of(scene, index), &(size_t){SIZE_MAX}) == 0;
    }

    struct scene_object *object = scene_edit(scene, SCENE_NODE, name_of(index).text);
    if (!object)
        return false;
    if (!tree->exists[index])
        tree->parent[index] = ROOT;
    tree->exists[index] = true;
    tree->mark[index] = object->node.position[0] = rand_r(seed);

    parent = tree->exists[parent] ? parent : ROOT;
    int result = scene_set_parent(scene, object, key_of(scene, parent), MAX_DEPTH);
    if (result == -ENOMEM)
        return false;
    assert_int_equal(result, expected_move(tree, index, parent));
    if (result == 0)
        tree->parent[index] = parent;
    return true;
}

static void assert_same(const struct scene *scene, const struct tree *tree)
{
    bool seen[NODES] = {0};
    size_t count = 0;
    for (const struct scene_object *object = NULL; (object = scene_next(scene, object)); count++) {
        long index = strtol(object->entry.key->name, NULL, 10);
        assert_false(seen[index]);
        assert_true(tree->parent[index] == ROOT || seen[tree->parent[index]]);
        assert_ptr_equal(object->parent, key_of(scene, tree->parent[index]));
        assert_true(object->node.position[0] == tree->mark[index]);
        seen[index] = true;
    }
    assert_memory_equal(seen, tree->exists, sizeof(seen));
    assert_int_equal(scene_node_count(scene), count);
}

static void copies_keep_their_own_trees(void **state)
{
    struct budget budget;
    budget_init(&budget, NULL, SIZE_MAX);
    struct scene *scenes[COPIES];
    struct tree trees[COPIES] = {0};
    for (int i = 0; i < COPIES; i++)
        scenes[i] = scene_create(&budget);

    unsigned seed = 1;
    for (int round = 0; round < 600; round++) {
        int from = rand_r(&seed) % COPIES;
        int to = rand_r(&seed) % COPIES;
        struct scene *copy = scene_copy(scenes[from]);
        scene_unref(scenes[to]);
        scenes[to] = copy;
        trees[to] = trees[from];
        for (int i = 0; i < 50; i++)
            assert_true(change(copy, &trees[to], &seed));
        for (int i = 0; i < COPIES; i++)
            assert_same(scenes[i], &trees[i]);
    }
    for (int i = 0; i < COPIES; i++)
        scene_unref(scenes[i]);
    assert_int_equal(budget.used, 0);
}

static void refused_memory_spares_the_original(void **state)
{
    struct budget budget;
    budget_init(&budget, NULL, SIZE_MAX);
    struct scene *scene = scene_create(&budget);
    struct tree tree = {0};
    unsigned seed = 2;
    for (int i = 0; i < 1000; i++)
        assert_true(change(scene, &tree, &seed));

    size_t used = budget.used;
    for (size_t spare = 0; spare < 20000; spare += 24) {
        budget.limit = used + spare;
        struct scene *copy = scene_copy(scene);
        struct tree changed = tree;
        for (bool going = copy; going;)
            going = change(copy, &changed, &seed);
        scene_unref(copy);
        assert_same(scene, &tree);
        assert_int_equal(budget.used, used);
    }
    scene_unref(scene);
    assert_int_equal(budget.used, 0);
}

static void changing_a_copy_of_a_large_scene_copies_little(void **state)
{
    struct budget budget;
    budget_init(&budget, NULL, SIZE_MAX);
    struct scene *scene = scene_create(&budget);
    for (int i = 0; i < 100000; i++)
        assert_non_null(scene_edit(scene, SCENE_NODE, name_of(i).text));

    budget.limit = budget.used + 8192;
    struct scene *copy = scene_copy(scene);
    assert_non_null(copy);
    assert_non_null(scene_edit(copy, SCENE_NODE, "777"));
    assert_int_equal(scene_remove(copy, key_of(copy, 50000), &(size_t){SIZE_MAX}), 0);
    assert_non_null(key_of(scene, 50000));
    scene_unref(scene);
    scene_unref(copy);
    assert_int_equal(budget.used, 0);
}

static void a_subtree_is_removed_in_parts_that_each_leave_a_whole_scene(void **state)
{
    struct budget budget;
    budget_init(&budget, NULL, SIZE_MAX);
    struct scene *scene = scene_create(&budget);
    for (int i = 0; i < 100; i++) {
        struct scene_object *node = scene_edit(scene, SCENE_NODE, name_of(i).text);
        assert_int_equal(scene_set_parent(scene, node, i ? key_of(scene, i / 3) : NULL, 64), 0);
    }
    for (int left = 70; left > 0; left -= 30) {
        assert_int_equal(scene_remove(scene, key_of(scene, 0), &(size_t){30}), -EINPROGRESS);
        size_t walked = 0;
        for (const struct scene_object *object = NULL; (object = scene_next(scene, object));)
            walked++;
        assert_int_equal(walked, left);
        assert_int_equal(scene_node_count(scene), left);
    }
    assert_int_equal(scene_remove(scene, key_of(scene, 0), &(size_t){10}), 0);
    assert_null(scene_first(scene));
    scene_unref(scene);
    assert_int_equal(budget.used, 0);
}

static void count_entry(void *count, const struct scene_entry *entry)
{
    assert_int_equal(strtol(entry->key->name, NULL, 10) % 100, 0);
    ++*(int *)count;
}

static void nodes_with_motion_are_found_after_growth_and_in_copies(void **state)
{
    struct budget budget;
    budget_init(&budget, NULL, SIZE_MAX);
    struct scene *scene = scene_create(&budget);
    for (int i = 0; i < 1000; i++) {
        struct scene_object *node = scene_edit(scene, SCENE_NODE, name_of(i).text);
        if (i % 100 == 0)
            scene_note_motion(scene, node);
    }
    struct scene *copy = scene_copy(scene);
    assert_non_null(scene_edit(copy, SCENE_NODE, "200"));
    assert_int_equal(scene_remove(copy, key_of(copy, 300), &(size_t){1}), 0);
    int in_scene = 0, in_copy = 0;
    scene_each_with_motion(scene, count_entry, &in_scene);
    scene_each_with_motion(copy, count_entry, &in_copy);
    assert_int_equal(in_scene, 10);
    assert_int_equal(in_copy, 9);
    scene_unref(scene);
    scene_unref(copy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_keep_their_own_trees),
        cmocka_unit_test(refused_memory_spares_the_original),
        cmocka_unit_test(changing_a_copy_of_a_large_scene_copies_little),
        cmocka_unit_test(a_subtree_is_removed_in_parts_that_each_leave_a_whole_scene),
        cmocka_unit_test(nodes_with_motion_are_found_after_growth_and_in_copies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
