/* sums[i] = a[i] + b[i]. The host has ruled out overflow. The last group may reach past `count`. */
kernel void vector_add(global const long *a, global const long *b, global long *sums, ulong count)
{
    const size_t i = get_global_id(0);

    if (i < count)
        sums[i] = a[i] + b[i];
}
