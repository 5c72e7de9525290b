/* mask.h: known secrets, and text with [secret:NAME] in their place.
 *
 * The set holds only a hash and the length of each secret. So it can go, as mask records, to a
 * stage on another machine, which then finds the secret in a text without having been told it. */
#pragma once

#include "record/record.h"
#include "json/json.h"

/* Starts as { 0 }. It only grows. */
struct masks {
    struct buf records; /* a mask record for each secret, in the order in which they came */

    struct mask *all;
    size_t count, longest;
    bool spaced;  /* some secret has a space in it */
    bool *starts; /* by the hash of its first bytes, whether a secret may start so */
};

void masks_free(struct masks *m);

/* Adds whatever looks secret in a variable: its value, the password of a URL, or the lines of a
 * PEM block. A common word such as "postgres" is masked only where it follows lead, the text before
 * the value in its file, which may be absent. */
void masks_add(struct masks *m, const char *name, struct span lead, struct span value);
/* The same for an object of names and values, all of which are held to be secrets. */
void masks_add_all(struct masks *m, jv variables);
/* For a variable whose name promises nothing, and which may well hold a hash or a path: adds only
 * vendors' keys, and the tokens in a URL's query. */
void masks_add_evident(struct masks *m, const char *name, const char *value);
/* Adds the secret of a mask record. */
void masks_take(struct masks *m, struct record r);

/* Returns text if it holds no secret, and else a masked copy, which lies in scratch. */
struct span masks_hide(const struct masks *m, struct span text, struct buf *scratch);
/* The same for the first count bytes of text, and the rest of a secret that they end in. */
struct span masks_hide_head(const struct masks *m, struct span text, size_t count,
                            struct buf *scratch);
/* The same for a stream, of which *pending has come so far. Leaves in *pending the end that may yet
 * become a secret, and returns the rest. */
struct span masks_hide_start(const struct masks *m, struct span *pending, struct buf *scratch);
/* The same for every string of a record, but for its ids and images and the model's own input. */
struct record masks_hide_record(const struct masks *m, struct record r, struct buf *scratch);

/* The reverse, for text that was made by editing the masked view of original: each mask becomes
 * its value again. Fails for a mask whose value original does not hold. */
int masks_restore(const struct masks *m, struct span original, struct span *text,
                  struct buf *scratch, struct error *err);
/* Fails if the input of a call holds a mask, which a command would take for the value. */
int masks_check(const struct masks *m, struct span input, struct error *err);
