#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/ram.h"
#include "pixel/mips.h"
#include "testing.h"

#define MIB ((size_t)1 << 20)

struct user {
    struct budget quota, content;
};

static size_t take_all(struct budget *budget)
{
    size_t taken = 0;
    while (budget_charge(budget, MIB / 4))
        taken += MIB / 4;
    return taken;
}

static void each_kind_of_use_leaves_room_for_the_next(void **state)
{
    struct budget all;
    budget_init(&all, NULL, 128 * MIB);
    struct user users[8];
    for (int i = 0; i < 8; i++)
        budget_init_user(&users[i].quota, &users[i].content, &all, 64 * MIB);
    struct user *administrator = &users[7];
    administrator->quota.privileged = true;

    assert_int_equal(take_all(&users[0].content), 60 * MIB);
    assert_int_equal(take_all(&users[1].content), 40 * MIB);
    assert_int_equal(take_all(&users[1].quota), 8 * MIB);
    assert_int_equal(take_all(&users[0].quota), MIB);
    for (int i = 2; i < 7; i++)
        assert_int_equal(take_all(&users[i].content), i < 5 ? MIB : 0);
    assert_int_equal(take_all(&administrator->content), 8 * MIB);
    assert_int_equal(take_all(&administrator->quota), 8 * MIB);
}

static void a_large_array_grows_without_room_for_a_copy(void **state)
{
    struct budget budget;
    budget_init(&budget, NULL, 17 * MIB);
    uint32_t *array = NULL;
    size_t capacity = 0, count = 0;
    for (; budget_reserve(&budget, &array, &capacity, count + 1, sizeof *array) == 0; count++)
        array[count] = (uint32_t)count;
    assert_int_equal(count * sizeof *array, 16 * MIB);
    assert_int_equal((uintptr_t)array % 64, 0);
    while (count > 0 && array[count - 1] == count - 1)
        count--;
    assert_int_equal(count, 0);
    budget_free(array);
    assert_int_equal(budget.used, 0);
}

static void nothing_is_taken_past_the_ceiling_of_the_process(void **state)
{
    struct ram ram = {64 * MIB, {ram_resident() + 64 * MIB, SIZE_MAX, SIZE_MAX}};
    assert_null(ram_grow(&ram, NULL, 0, ram.ceilings[RAM_RESIDENT], 0));
    void *block = ram_grow(&ram, NULL, 0, MIB, 8 * MIB);
    assert_non_null(block);
    free(block);
}

static int use_copies(void *data, struct work *work)
{
    struct image *image = data, *reduced = NULL;
    int error = image_reduce(image, 20, 20, work, &reduced);
    image_unref(reduced);
    return error ? error : mips_make(image, work);
}

static void mips_stay_while_they_are_lent(void **state)
{
    struct shelf shelf;
    shelf_init(&shelf);
    struct budget budget;
    budget_init(&budget, NULL, 4 * MIB);
    budget.shelf = &shelf;
    struct pool *pool = pool_create(NULL, 1);
    struct image *image = image_create(&budget, 256, 256);
    memset(image->pixels, 0, sizeof(uint32_t[256][256]));
    size_t bare = budget.used;

    struct loan first, second;
    shelf_begin_loan(&shelf, &first);
    assert_int_equal(pool_run(pool, use_copies, image), 0);
    shelf_begin_loan(&shelf, &second);
    assert_false(budget_charge(&budget, budget.limit - bare));
    assert_non_null(image->mips);
    assert_null(image->reductions[0]);

    shelf_end_loan(&shelf, &first);
    assert_true(budget_charge(&budget, budget.limit - bare));
    assert_null(image->mips);
    shelf_end_loan(&shelf, &second);
    budget_refund(&budget, budget.limit - bare);

    struct budget stranger;
    budget_init(&stranger, &budget, MIB);
    shelf_begin_loan_within(&stranger, &first);
    shelf_begin_loan_within(&budget, &second);
    assert_int_equal(pool_run(pool, use_copies, image), 0);
    assert_false(budget_charge(&budget, budget.limit - bare));
    shelf_end_loan(&shelf, &second);
    assert_true(budget_charge(&budget, budget.limit - bare));
    shelf_end_loan(&shelf, &first);

    image_unref(image);
    pool_destroy(pool);
    shelf_finish(&shelf);
}

/* Work that could never fit is refused by this figure before it is begun. */
static void content_knows_its_limit_and_gives_up_copies_at_it(void **state)
{
    struct shelf shelf;
    shelf_init(&shelf);
    struct budget all;
    budget_init(&all, NULL, 16 * MIB);
    all.shelf = &shelf;
    struct user user;
    budget_init_user(&user.quota, &user.content, &all, 2 * MIB);
    assert_int_equal(user.content.limit, 2 * MIB);

    struct pool *pool = pool_create(NULL, 1);
    struct image *image = image_create(&user.content, 256, 256);
    memset(image->pixels, 0, sizeof(uint32_t[256][256]));
    size_t room = 2 * MIB / 16 * 15 - user.content.used;
    struct loan loan;
    shelf_begin_loan(&shelf, &loan);
    assert_int_equal(pool_run(pool, use_copies, image), 0);
    shelf_end_loan(&shelf, &loan);
    assert_true(user.content.used + room > user.content.limit);
    assert_true(budget_charge(&user.content, room));

    image_unref(image);
    pool_destroy(pool);
    shelf_finish(&shelf);
}

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static size_t limit_for(const char *membership)
{
    write_file("cgroup", membership);
    return ram_cgroup_limit("cgroup", ".");
}

static void the_lowest_limit_of_either_version_of_cgroups_holds(void **state)
{
    static const char *const folders[] = {"slice", "slice/unit", "slice/slow", "memory", "memory/box"};
    static const char *const files[][2] = {{"slice/memory.max", "5000\n"},
                                           {"slice/unit/memory.max", "max\n"},
                                           {"slice/slow/memory.high", "4000\n"},
                                           {"memory/memory.limit_in_bytes", "7000\n"},
                                           {"memory/box/memory.limit_in_bytes", "3000\n"},
                                           {"cgroup", ""}};
    char top[] = "/tmp/rasterd-cgroups-XXXXXX";
    assert_non_null(mkdtemp(top));
    assert_int_equal(chdir(top), 0);
    for (size_t i = 0; i < ARRAY_LENGTH(folders); i++)
        assert_int_equal(mkdir(folders[i], 0700), 0);
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++)
        write_file(files[i][0], files[i][1]);

    assert_int_equal(limit_for("0::/slice/unit\n"), 5000);
    assert_int_equal(limit_for("0::/slice/slow\n"), 4000);
    assert_int_equal(limit_for("5:cpu,cpuacct:/\n4:memory:/box\n0::/\n"), 3000);
    assert_int_equal(limit_for("4:memory:/outside/the/container\n"), 7000);
    assert_int_equal(limit_for("0::/\n"), SIZE_MAX);

    for (size_t i = 0; i < ARRAY_LENGTH(files); i++)
        unlink(files[i][0]);
    for (size_t i = ARRAY_LENGTH(folders); i-- > 0;)
        rmdir(folders[i]);
    assert_int_equal(rmdir(top), 0);
}

/* Work that holds content until somebody waits for its end. */
struct tenant {
    struct shelf shelf;
    struct budget *content;
    size_t held;
    int waits;
};

static bool evict_tenant(struct shelf *shelf, const struct budget *budget, bool ahead)
{
    struct tenant *tenant = container_of(shelf, struct tenant, shelf);
    if (!ahead) {
        tenant->waits++;
        budget_refund(tenant->content, tenant->held);
        tenant->held = 0;
    }
    return tenant->held;
}

static void half_the_reserve_stands_in_for_memory_that_is_being_evicted(void **state)
{
    struct budget all;
    struct user user;
    struct tenant tenant = {.content = &user.content};
    budget_init(&all, NULL, 128 * MIB);
    budget_init_user(&user.quota, &user.content, &all, 64 * MIB);
    tenant.held = take_all(&user.content);
    shelf_init(&tenant.shelf);
    tenant.shelf.evict = evict_tenant;
    all.shelf = &tenant.shelf;

    assert_true(budget_charge(&user.content, 2 * MIB));
    assert_int_equal(tenant.waits, 0);
    assert_true(budget_charge(&user.content, MIB));
    assert_int_equal(tenant.waits, 1);
    assert_int_equal(take_all(&user.content), 57 * MIB);
    shelf_finish(&tenant.shelf);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_use_leaves_room_for_the_next),
        cmocka_unit_test(a_large_array_grows_without_room_for_a_copy),
        cmocka_unit_test(nothing_is_taken_past_the_ceiling_of_the_process),
        cmocka_unit_test(mips_stay_while_they_are_lent),
        cmocka_unit_test(content_knows_its_limit_and_gives_up_copies_at_it),
        cmocka_unit_test(half_the_reserve_stands_in_for_memory_that_is_being_evicted),
        cmocka_unit_test(the_lowest_limit_of_either_version_of_cgroups_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
