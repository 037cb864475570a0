// Writes 10,000 bytes to each of several files in a different way, and reads two of them back.
#include <cstdio>
#include <cwchar>
#include <fcntl.h>
#include <fstream>
#include <iostream>
#include <string>
#include <unistd.h>

int main()
{
	const char ten[] = "123456789\n";
	FILE *formatted = fopen("by-fprintf", "w");
	FILE *lines = fopen("by-fputs", "w");
	FILE *letters = fopen("by-putc", "w");
	FILE *wide = fopen("by-fwprintf", "w");
	FILE *mixed = fopen("by-fileno", "w");
	std::ofstream stream("by-ofstream");
	int original = open("by-dup2", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	bool is_fine = dup2(original, 77) == 77;
	for (int i = 0; i < 1000; i++) {
		fprintf(formatted, "%9d\n", i);
		fputs(ten, lines);
		for (int j = 0; j < 10; j++)
			putc_unlocked(ten[j], letters);
		fwprintf(wide, L"%9d\n", i);
		is_fine &= i % 2 ? write(fileno(mixed), ten, 10) == 10 : fwrite(ten, 1, 10, mixed) == 10;
		stream << ten;
		is_fine &= write(i % 2 ? original : 77, ten, 10) == 10;
		std::cout << ten;
	}
	// The others are flushed by exit().
	fclose(formatted);
	stream.close();

	int count = 0;
	formatted = fopen("by-fprintf", "r");
	for (char word[16]; fscanf(formatted, "%15s", word) == 1;)
		count++;
	std::ifstream input("by-ofstream");
	for (std::string line; std::getline(input, line);)
		count++;
	return is_fine && count == 2000 ? 0 : 1;
}
