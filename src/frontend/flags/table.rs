//! What each flag of gcc and clang does to the meaning of a program. In these lists, a final `*` stands
//! for any text, and a switch with `-f` or `-m` stands for its `no-` form too.

use super::flag::Flag;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// It chooses warnings, output or the speed of the code. It may define macros, which `dialect` knows.
    Harmless,
    /// It chooses headers, macros or the standard.
    Preprocessor,
    /// It changes no more than macros, which the compiler knows best. An older one may lack the flag.
    Macros,
    /// It changes what the code does.
    Code,
    /// It lets the compiler depart from IEEE 754.
    LooseFloats,
    /// It may do anything.
    Unknown,
}

const PREPROCESSOR: &str = "-D -U -I -include -imacros -isystem -iquote -idirafter -iprefix -iwithprefix \
    -iwithprefixbefore -isysroot --sysroot -nostdinc -nostdlibinc -nobuiltininc -undef -std=* -ansi -trigraphs";

const MACROS: &str = "-pthread -ffreestanding -fhosted -fpic -fPIC -fpie -fPIE -fcf-protection* \
    -fdollars-in-identifiers -ftrigraphs -fdigraphs -fgnuc-version=* -march=* -mcmodel=* -m3dnow* -madx -maes \
    -mamx-* -mavx* -mbmi* -mcldemote -mclflushopt -mclwb -mclzero -mcrc32 -mcx16 -menqcmd -mevex512 -mf16c -mfma* \
    -mfsgsbase -mfxsr -mgfni -mhreset -minvpcid -mkl -mlwp -mlzcnt -mmmx -mmovbe -mmovdir* -mmwaitx -mpclmul -mpconfig \
    -mpku -mpopcnt -mprefetchwt1 -mprfchw -mptwrite -mrdpid -mrdrnd -mrdseed -mrtm -msahf -mserialize -msgx -msha* \
    -mshstk -msse* -mssse3 -mtbm -mtsxldtrk -muintr -mvaes -mvpclmulqdq -mwaitpkg -mwbnoinvd -mwidekl -mxop -mxsave* \
    -m80387 -mgeneral-regs-only -mabm -mhle -marm -mthumb -mcpu=* -mfpu=* -mfloat-abi=* -mabi=aapcs* -mabi=ilp32* \
    -mabi=lp64* -munaligned-access -mcmse -mmacosx-version-min=* -mmacos-version-min=*";

const CODE: &str = "-fsigned-char -funsigned-char -fshort-enums -fshort-wchar -fpack-struct* -fcommon -fms-extensions \
    -fdeclspec -fgnu89-inline -fasm -fgnu-keywords -fblocks -fdelete-null-pointer-checks -ftrivial-auto-var-init=* \
    -fexec-charset=* -finput-charset=* -flax-vector-conversions* -mms-bitfields";

const LOOSE_FLOATS: &str = "-ffast-math -funsafe-math-optimizations -ffinite-math-only -fassociative-math \
    -freciprocal-math -fno-signed-zeros -fno-honor-nans -fno-honor-infinities -fapprox-func -fcx-limited-range \
    -fcx-fortran-rules -ffp-model=fast -ffp-model=aggressive -mfpmath=387* -mfpmath=both -mfpmath=sse+387 \
    -mfpmath=sse,387 -mpc32 -mpc64 -mrecip* -mdaz-ftz -mno-ieee-fp";

/// These change the meaning only when they are on, and qsym cannot follow them.
const UNSUPPORTED: &str = "-fopenmp -fopenmp=* -fopenacc -fgnu-tm -funsigned-bitfields -fno-signed-bitfields \
    -fsingle-precision-constant -fplan9-extensions -fcond-mismatch -fleading-underscore -fmerge-all-constants \
    -finstrument-functions* -fpcc-struct-return -fno-reg-struct-return -fnon-call-exceptions -fpreprocessed -fmodules \
    -malign-double -msoft-float -gcc-toolchain";

/// What is made, where it goes, and what is said meanwhile.
const OUTPUT: &str = "-c -S -E -o -v -w -H -P -C -CC -M -MM -MD -MMD -MF -MG -MP -MQ -MT -MJ -MV -W* -R* -g* -p -pg \
    -pipe -pedantic* -save-temps* -aux-info* -dumpbase -dumpbase-ext -dumpdir -dD -dM -dN -dI -dU -dA -dp -dP -time \
    -coverage -emit-llvm -Qunused-arguments -Qn -Qy -Xassembler -Xanalyzer -mllvm --param -no-canonical-prefixes \
    -integrated-as -no-integrated-as -dependency-file -serialize-diagnostics --serialize-diagnostics \
    -disable-O0-optnone --no-default-config --start-no-unused-arguments --end-no-unused-arguments -fsyntax-only \
    -fdiagnostics-* -fcolor-diagnostics -fansi-escape-codes -fcaret-diagnostics -fshow-* -fmessage-length=* \
    -fmax-errors=* -ferror-limit=* -fmacro-backtrace-limit=* -ftabstop=* -ftrack-macro-expansion* -fspell-checking \
    -fanalyzer* -fdump-* -fopt-info* -fsave-optimization-record* -foptimization-record-* -fstack-usage \
    -fcallgraph-info* -ftime-* -fmem-report* -fverbose-asm -frecord-* -fident -fdebug-* -fdwarf* -fstandalone-debug \
    -flimit-debug-info -feliminate-unused-debug-* -femit-* -fvar-tracking* -fmerge-debug-strings -ffile-prefix-map=* \
    -fmacro-prefix-map=* -fcanon-prefix-map -fcanonical-system-headers -ffile-reproducible -ffile-compilation-dir=* \
    -fworking-directory -frandom-seed* -fpch-* -fprofile* -fauto-profile* -ftest-coverage -fcoverage-* \
    -fcondition-coverage -fsanitize* -fcrash-diagnostics* -fintegrated-* -faddrsig -fdiscard-value-names -fpermissive \
    -fchecking* -flarge-source-files -fmax-include-depth=* -fbracket-depth=* -fextended-identifiers \
    -fparse-all-comments -fdirectives-only";

const LINKING: &str = "-l -L -T -u -z -e -s -r -Xlinker -rpath -framework -shared* -static* -pie -no-pie -rdynamic \
    -nostdlib -nostartfiles -nodefaultlibs -nolibc -stdlib=* -rtlib=* --rtlib=* --unwindlib=* --ld-path=* -fuse-ld=* \
    -fuse-linker-plugin -flto* -ffat-lto-objects -fwhole-program* -fsplit-lto-unit -fvisibility* \
    -fsemantic-interposition -fplt -ffunction-sections -fdata-sections -funique-* -fzero-initialized-in-bss \
    -ftls-model=* -fuse-init-array -fgnu-unique -fdirect-access-external-data -fkeep-* -fmerge-constants";

/// These choose among translations that behave alike in a program with no fault. Those on overflow are read by `dialect`.
const OPTIMISATION: &str = "-O* -fwrapv -fwrapv-pointer -ftrapv -fstrict-overflow -fstrict-aliasing -fstrict-enums \
    -fstrict-flex-arrays* -fstrict-volatile-bitfields -fsigned-bitfields -freg-struct-return -fbuiltin* -finline* \
    -faggressive-loop-optimizations -falign-* -fallocation-dce -fallow-store-data-races -fasynchronous-unwind-tables \
    -fauto-inc-dec -fbit-tests -fbranch-* -fcaller-saves -fcode-hoisting -fcombine-stack-adjustments -fcompare-elim \
    -fconserve-stack -fcprop-registers -fcrossjumping -fcse-* -fdce -fdefer-pop -fdelayed-branch -fdevirtualize* -fdse \
    -fearly-inlining -fexceptions -fexcess-precision=* -fexpensive-optimizations -ffinite-loops -ffixed-r* \
    -ffloat-store -fforce-addr -fforward-propagate -ffp-contract=* -ffp-exception-behavior=* -ffp-int-builtin-inexact \
    -ffp-model=precise -ffp-model=strict -ffunction-cse -fgcse* -fgraphite* -fguess-branch-probability -fharden-* \
    -fhoist-adjacent-loads -fif-conversion* -findirect-inlining -fipa-* -fira-* -fisolate-erroneous-paths-* -fivopts \
    -fjump-tables -flifetime-dse* -flimit-function-alignment -flive-* -floop-* -flra-remat -fmath-errno \
    -fmin-function-alignment=* -fmodulo-sched* -fmove-loop-* -fomit-frame-pointer -fopenmp-simd -foptimize-* \
    -fpartial-inlining -fpatchable-function-entry=* -fpeel-loops -fpeephole* -fpredictive-commoning \
    -fprefetch-loop-arrays -fprintf-return-value -free -fregmove -frename-registers -freorder-* -frerun-* \
    -frounding-math -fsched* -fsection-anchors -fsel-sched-* -fselective-scheduling* -fshrink-wrap* -fsignaling-nans \
    -fsimd-cost-model=* -fslp-vectorize -fsplit-* -fssa-* -fstack-check* -fstack-clash-protection -fstack-protector* \
    -fstack-reuse=* -fstdarg-opt -fstore-merging -fstrength-reduce -fthread-jumps -ftoplevel-reorder -ftracer \
    -ftrampolines -ftrapping-math -ftree-* -funconstrained-commons -funit-at-a-time -funroll-* -funswitch-loops \
    -funwind-tables -fvariable-expansion-in-unroller -fvect-cost-model* -fvectorize -fversion-loops-for-strides -fvpt \
    -fweb -fzero-call-used-regs=* -fsso-struct=native -fsso-struct=little-endian -frtti -fthreadsafe-statics";

/// The same for the processor. `target` has read the width.
const TUNING: &str = "-m16 -m32 -mx32 -m64 -mtune* -mabi=sysv -mfpmath=sse -mhard-float -mlong-double-80 \
    -m128bit-long-double -mpc80 -mglibc -mmusl -masm=* -mred-zone -momit-leaf-frame-pointer -mstackrealign \
    -mpreferred-stack-boundary=* -mincoming-stack-boundary=* -mstack-* -maccumulate-outgoing-args -mpush-args \
    -malign-data=* -malign-stringops -malign-branch* -mbranch* -mprefer-* -mavx256-split-* -mvzeroupper -minline-* \
    -mstringop-strategy=* -mmemcpy-strategy=* -mmemset-strategy=* -mtls-* -mindirect-branch* -mfunction-return=* \
    -mretpoline* -mharden-sls=* -mlvi-* -mspeculative-load-hardening -mfentry* -mrecord-mcount -mnop-mcount \
    -mskip-rax-setup -mcld -mcet-switch -mmanual-endbr -mdirect-extern-access -mlarge-data-threshold=* -mrelax-all \
    -mfancy-math-387 -mstv -mthumb-interwork -mlittle-endian -mlong-calls -mapcs-frame -msched-prolog -mpure-code \
    -mslow-flash-data -mword-relocations -mfix-* -mfp16-format=ieee -mtp=* -moutline* -msingle-pic-base \
    -mpic-register=* -mpic-data-is-text-relative -msmall-data-limit=* -mrelax -msave-restore -mstrict-align -mdiv \
    -mfdiv -mexplicit-relocs -misa-spec=* -mriscv-attribute -mplt";

/// A word with one of these endings is another input of the command.
const INPUTS: &str = "c i h s S o a so obj lo la cc cpp cxx";

pub fn lists(patterns: &str, name: &str) -> bool {
    patterns
        .split(' ')
        .any(|pattern| pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start)))
}

pub fn effect(flag: &Flag) -> Effect {
    let turned_on = flag.turned_on();
    let turned_off = [turned_on.get(..2), Some("no-"), turned_on.get(2..)].into_iter().flatten().collect::<String>();
    let has = |patterns: &str| lists(patterns, &turned_on);
    let has_either_form = |patterns: &str| has(patterns) || lists(patterns, &turned_off);
    let is_input = !flag.name.starts_with('-') && flag.name.rsplit_once('.').is_some_and(|(_, end)| lists(INPUTS, end));
    if lists(UNSUPPORTED, &flag.name) || has_unsupported_value(flag) {
        Effect::Unknown
    } else if lists(LOOSE_FLOATS, &flag.name) {
        Effect::LooseFloats
    } else if is_input || [OUTPUT, LINKING, OPTIMISATION, TUNING].into_iter().any(has) {
        Effect::Harmless
    } else if has(PREPROCESSOR) {
        Effect::Preprocessor
    } else if has(MACROS) {
        Effect::Macros
    } else if has(CODE) {
        Effect::Code
    } else if has_either_form(UNSUPPORTED) || has_either_form(LOOSE_FLOATS) {
        Effect::Harmless
    } else {
        Effect::Unknown
    }
}

fn has_unsupported_value(flag: &Flag) -> bool {
    // The compiler would take such a value for a file of more flags.
    let names_flags = flag.value().starts_with('@') || flag.name.contains("=@");
    let for_linker = flag.name.strip_prefix("-Wl,").or((flag.name == "-Xlinker").then(|| flag.value()));
    let redirects_symbols =
        |words: &str| words.split(',').any(|word| lists("--wrap* -wrap* --defsym* -defsym* @*", word));
    let splits_search_path = flag.name == "-I" && flag.value() == "-";
    names_flags || splits_search_path || for_linker.is_some_and(redirects_symbols)
}
