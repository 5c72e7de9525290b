/* strays.h: the jobs of a warden that was itself killed, which nobody else would end. */
#pragma once

/* From now on they become our children. */
void strays_adopt(void);
/* Ends each child that is more confined than we are, and those that this orphans in turn. Other
 * children, such as the terminal service or one from before an exec, are left alone. */
void strays_end(void);
