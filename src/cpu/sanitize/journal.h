/* The findings of this process: which are repeats, which are suppressed, and where they are told.
 * All of it is thread-safe. */
#ifndef RN_CPU_SANITIZE_JOURNAL_H
#define RN_CPU_SANITIZE_JOURNAL_H

#include "base/key.h"
#include "cpu/sanitize/account.h"

/* Reads the file of suppressions, and notes that the process runs kernels. For a bad setting it
 * records no error, but returns false with the reason in `problem`. */
bool rn_journal_open(char *problem, size_t capacity);

/* Whether work goes on after a finding, and whether findings go to a file. */
bool rn_keeps_going(void);
bool rn_has_report_file(void);

typedef enum rn_verdict { RN_UNSEEN, RN_COUNTED, RN_SUPPRESSED } rn_verdict;

/* Counts a finding once more if it has been entered. The `key` is the same in every process. */
rn_verdict rn_journal_repeat(rn_key key);

/* Enters a finding `count` times. It goes to the file, or else to stderr if it is `printed`. */
rn_verdict rn_journal_enter(rn_key key, const rn_account *account, uint64_t count, bool printed);

/* Tells how often each finding came up. */
void rn_journal_close(void);

#endif
