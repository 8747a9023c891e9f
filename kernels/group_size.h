/* Work-groups that fit the device. A build that includes this is given MAX_GROUP_SIZE, a power of two. */
#ifndef GROUP_SIZE_H
#define GROUP_SIZE_H

/* What the host's device_group_size() gives. */
#define FITTED_GROUP(wanted) ((wanted) < MAX_GROUP_SIZE ? (wanted) : MAX_GROUP_SIZE)

#endif
