/* Gives Wine 8 the two things of Windows 10 that Go needs and it lacks. Go loads this DLL as it starts. */
#include <winsock2.h>

#include <ntsecapi.h>
#include <string.h>

#define UDP_NETRESET _WSAIOW(IOC_VENDOR, 15)

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *data, SIZE_T size) { return RtlGenRandom(data, (ULONG)size); }

/* Go turns off reports of unreachable networks on each UDP socket, and gives the socket up if it cannot. */
static int WSAAPI control(SOCKET s, DWORD code, void *in, DWORD in_size, void *out, DWORD out_size, DWORD *returned, WSAOVERLAPPED *overlapped,
                          LPWSAOVERLAPPED_COMPLETION_ROUTINE done) {
	return code == UDP_NETRESET ? 0 : WSAIoctl(s, code, in, in_size, out, out_size, returned, overlapped, done);
}

static FARPROC WINAPI find(HMODULE module, const char *name) {
	return !IS_INTRESOURCE(name) && !strcmp(name, "WSAIoctl") ? (FARPROC)control : GetProcAddress(module, name);
}

/* Has the library look its functions up through find. */
__attribute__((constructor)) static void stand_in(void) {
	char *library = (char *)GetModuleHandleA("warren.dll");
	if (!library) return;
	IMAGE_NT_HEADERS *headers = (void *)(library + ((IMAGE_DOS_HEADER *)library)->e_lfanew);
	IMAGE_DATA_DIRECTORY table = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IAT];
	void **imports = (void *)(library + table.VirtualAddress);
	VirtualProtect(imports, table.Size, PAGE_READWRITE, &(DWORD){0});
	for (size_t i = 0; i < table.Size / sizeof *imports; i++)
		if (imports[i] == (void *)GetProcAddress) imports[i] = (void *)find;
}
